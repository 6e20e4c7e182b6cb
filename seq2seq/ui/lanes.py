"""Sharing the processor between visitors.

Plain translations that wait together are searched as one batch, which costs little more than one alone.
Large jobs have a thread of their own, so nobody's sentence waits behind them.
"""

import asyncio
from collections import defaultdict
from collections.abc import Awaitable, Callable
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from typing import TypeVar

from seq2seq import limits
from seq2seq.errors import InputError, Seq2SeqError
from seq2seq.result import Translation
from seq2seq.translator import Translator

QUICK_WORK = 1500  # bytes of text, times the rows searched for it
MOST_BATCHED = 32

T = TypeVar("T")


class Busy(Seq2SeqError):
    def __init__(self) -> None:
        super().__init__("The demo is busy. Try again in a few seconds.")


class Lane:
    def __init__(self, room: int) -> None:
        self.thread, self.room = ThreadPoolExecutor(1), room

    async def admit(self, job: Callable[[], Awaitable[T]]) -> T:
        if self.room <= 0:
            raise Busy
        self.room -= 1
        try:
            return await job()
        finally:
            self.room += 1

    def start(self, job: Callable[[], T]) -> "asyncio.Future[T]":
        return asyncio.wrap_future(self.thread.submit(job))


def work(text: str, rows: int) -> int:
    return len(text.encode(errors="replace")) * max(rows, limits.DEFAULT_BEAM)


class Lanes:
    """Used only from the server's event loop, so it needs no locks."""

    def __init__(self) -> None:
        self.quick, self.slow = Lane(limits.WAITING_REQUESTS), Lane(limits.WAITING_LARGE_REQUESTS)
        self.waiting: dict[tuple[Translator, int], list[tuple[str, asyncio.Future[Translation]]]] = defaultdict(list)
        self.batcher: asyncio.Task[None] | None = None

    async def run(self, job: Callable[[], T], size: float) -> T:
        lane = self.quick if size <= QUICK_WORK else self.slow
        return await lane.admit(lambda: lane.start(job))

    async def translate(self, translator: Translator, text: str, beam: int) -> Translation:
        limits.check_beam(beam)
        translator.prepare(text)  # refuses what is too long without a wait
        if (size := work(text, beam)) > QUICK_WORK:
            return await self.run(lambda: translator.translate(text, beam), size)

        def join() -> "asyncio.Future[Translation]":
            answer = asyncio.get_running_loop().create_future()
            self.waiting[translator, beam].append((text, answer))
            if not self.batcher or self.batcher.done():
                self.batcher = asyncio.create_task(self._translate_waiting())
            return answer

        return await self.quick.admit(join)

    async def _translate_waiting(self) -> None:
        while self.waiting:
            translator, beam = key = next(iter(self.waiting))
            waiting = self.waiting.pop(key)
            batch, rest = waiting[:MOST_BATCHED], waiting[MOST_BATCHED:]
            if rest:
                self.waiting[key] = rest
            results: list[Translation | InputError] | list[Exception]
            try:
                results = await self.quick.start(partial(translator.translate_each, [text for text, _ in batch], beam))
            except Exception as error:  # handed to those who wait for it
                results = [error] * len(batch)
            for (_, answer), result in zip(batch, results, strict=True):
                if answer.cancelled():
                    continue
                if isinstance(result, Exception):
                    answer.set_exception(result)
                else:
                    answer.set_result(result)

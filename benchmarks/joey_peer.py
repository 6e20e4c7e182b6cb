"""JoeyNMT's side of the speed comparison. `speed.py` runs this with the Python that has JoeyNMT.

joey_peer.py train PEERS CORPUS TEST FOLDER CONFIGURATION SECONDS
joey_peer.py time FOLDER SENTENCES
"""

import contextlib
import json
import logging
import os
import sys
import time
from pathlib import Path
from unittest import mock

SCALED = {"embedding_dim: 256}": "embedding_dim: 256, scale: true}"}
QUICK = {"learning_rate: 0.002": "learning_rate: 0.003", "warmup: 300": "warmup: 150", "dropout: 0.1": "dropout: 0.0"}
CONFIGURATIONS = {
    "given": {},
    "quick": SCALED | QUICK,
    "quick-no-feeding": SCALED | QUICK | {"input_feeding: true": "input_feeding: false"},
    "quick-lstm": SCALED | QUICK | {"rnn_type: gru": "rnn_type: lstm"},
}


def train(peers, corpus, test, folder, configuration, seconds):
    """The peer's own script, with a changed configuration, leaving its model in `folder`."""
    sys.path.insert(0, peers)
    import joey

    for old, new in CONFIGURATIONS[configuration].items():
        joey.CONFIG = joey.CONFIG.replace(old, new)
    Path(folder).mkdir(parents=True)
    sys.argv = ["joey.py", corpus, test, "--seconds", seconds]
    with mock.patch("tempfile.TemporaryDirectory", lambda: contextlib.nullcontext(folder)):
        joey.main()


def time_translation(folder, sentences):
    """Sentences a second with the model already loaded, text in and text out."""
    import sentencepiece
    from joeynmt.config import load_config, parse_global_args
    from joeynmt.prediction import predict, prepare

    lines = Path(sentences).read_text("utf-8").splitlines()
    os.chdir(folder)
    logging.disable()
    args = parse_global_args(load_config("config.yaml"), rank=0, mode="translate")
    model, _, _, stream = prepare(args, rank=0, mode="translate")
    pieces = sentencepiece.SentencePieceProcessor("pieces.model")

    def translate(batch, beam, size):
        for each in pieces.encode(batch, out_type=str):
            stream.set_item(" ".join(each))
        settings = args.test._replace(beam_size=beam, batch_size=size, beam_alpha=1.0)
        outputs = predict(model, stream, args.device, 0, args=settings, autocast=args.autocast)[2]
        stream.reset_cache()
        return [pieces.decode(output.split()) for output in outputs]

    def rate(batches, beam, size):
        began = time.perf_counter()
        return sum(len(translate(batch, beam, size)) for batch in batches) / (time.perf_counter() - began)

    translate(lines[:1], 1, 1)
    rates = {"parameters": sum(weight.numel() for weight in model.parameters())}
    for beam in (1, 5):
        rates[f"beam {beam}, one at a time"] = rate([[line] for line in lines[::5]], beam, 1)
        # Its best case: sorted by length, in the better of two batch sizes.
        rates[f"beam {beam}, in bulk"] = max(rate([sorted(lines, key=len)], beam, size) for size in (32, 128))
    print(json.dumps(rates))


if __name__ == "__main__":
    {"train": train, "time": time_translation}[sys.argv[1]](*sys.argv[2:])

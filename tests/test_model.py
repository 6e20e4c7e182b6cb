import itertools
import math

import numpy as np
import pytest
import torch
from torch.nn import functional as F

from seq2seq.data.batches import collate, pad
from seq2seq.data.links import Linker
from seq2seq.data.vocabulary import END, PAD, START
from seq2seq.model.layers import Dropout
from seq2seq.model.network import Network
from seq2seq.model.packed import pack
from seq2seq.presets import PRESETS, choose_settings
from seq2seq.search import Request, search
from seq2seq.training.loss import backpropagate

VARIANTS = {
    **{name: {"preset": name} for name in PRESETS},
    "deep-gru": {"cell": "gru", "encoder_layers": 3, "decoder_layers": 2, "reverse_source": True},
    "double-local": {"attention": "additive", "window": "predicted", "window_size": 1},
    "double-position": {"attention": "position"},
    "feeding-local": {"preset": "luong", "window": "monotonic", "window_size": 1, "decoder_layers": 2},
}
SOURCES = [[4, 5, 6, 7, 5, 4, END], [7, END], [6, 6, 4, END]]
every_variant = pytest.mark.parametrize("variant", VARIANTS)


def make(variant, size=8, width=16):
    torch.manual_seed(0)
    settings = choose_settings(**VARIANTS[variant], embedding_size=width, hidden_size=width)
    return Network(settings, size, size).half().float().eval()


def whole_sentence(network, source, target):
    """Logits and attention from one pass, as in training."""
    memory, state = network.encode(torch.tensor([source]))
    decoded = network.decode(torch.tensor([[START, *target[:-1]]]), state, memory)
    attention = {view: weights[0] for view, weights in decoded.attention.items()}
    return network.logits(
        decoded.features[0], attention.get("choosing"), torch.tensor([source] * len(target))
    ), attention


def assert_same(first, second):
    assert first.tokens == second.tokens
    np.testing.assert_allclose(first.log_probabilities, second.log_probabilities, atol=2e-4)
    for view, weights in first.attention.items():
        np.testing.assert_allclose(weights, second.attention[view], atol=2e-4)


@every_variant
@torch.no_grad()
def test_search_in_a_batch_equals_a_whole_sentence_alone(variant):
    network = make(variant)
    for source, found in zip(SOURCES, search(network, [Request(s) for s in SOURCES], 3, keep=3), strict=True):
        assert_same(found[0], search(network, [Request(source)], 3)[0][0])
        for hypothesis in found:
            logits, attention = whole_sentence(network, source, hypothesis.tokens)
            scores = logits.log_softmax(-1)[range(len(logits)), hypothesis.tokens]
            np.testing.assert_allclose(hypothesis.log_probabilities, scores, atol=1e-4)
            for view, weights in attention.items():
                late = view == "written"
                np.testing.assert_allclose(hypothesis.attention[view][: len(weights) - late], weights[late:], atol=1e-4)
                np.testing.assert_allclose(hypothesis.attention[view].sum(1), 1, atol=1e-5)


@pytest.mark.parametrize("variant", ["default", "luong", "tutorial"])
def test_packed_weights_compute_the_same(variant):
    network, requests = make(variant, size=80, width=64), [Request(source, [5, 70, 9, END]) for source in SOURCES]
    for plain, packed in zip(search(network, requests, 1), search(pack(network), requests, 1), strict=True):
        assert_same(plain[0], packed[0])


@pytest.mark.parametrize("variant", ["default", "bahdanau"])
def test_a_wide_beam_equals_brute_force(variant):
    network = make(variant)
    outputs = [(*tokens, END) for length in (1, 2) for tokens in itertools.product(range(3, 8), repeat=length)]
    forced = search(network, [Request(SOURCES[0], output) for output in outputs], 1)
    best = max((each for (each,) in forced), key=lambda each: np.mean(each.log_probabilities))
    found = search(network, [Request(SOURCES[0], limit=3)], 500, keep=500, margin=math.inf)[0]
    assert_same(found[0], best)
    assert {each.tokens for each in found if not each.cut_off} == set(outputs)


@every_variant
def test_attention_shown_is_attention_used(variant):
    network, target = make(variant), [5, 6, 7, END]
    plain = search(network, [Request(SOURCES[0], target)], 1)[0][0]
    for view, weights in plain.attention.items():
        assert_same(plain, search(network, [Request(SOURCES[0], target, {1: {view: weights[1]}})], 1)[0][0])
        moved = search(network, [Request(SOURCES[0], target, {1: {view: np.eye(7)[5]}})], 1)[0][0]
        first = 2 if view == "written" else 1
        assert moved.attention[view][1, 5] == 1
        assert moved.log_probabilities[:first] == plain.log_probabilities[:first]
        assert moved.log_probabilities[first] != plain.log_probabilities[first]
    assert bool(plain.attention) == (network.decoder.settings.attention != "none")


def test_an_output_that_never_ends_is_cut_off_and_does_not_loop():
    network = make("default")
    network.output.bias.data[[END, 5]] = torch.tensor([-100.0, 100.0])
    (hypothesis,) = search(network, [Request([4, 6, END])], 1)[0]
    assert hypothesis.cut_off and hypothesis.log_probabilities[-1] < -100
    assert "555" not in "".join(map(str, hypothesis.tokens))
    assert search(network, [Request([6, 6, 6, END])], 1)[0][0].tokens[:3] == (5, 5, 5)


def test_a_phrase_comes_again_only_if_the_source_repeats():
    network = make("default", size=80)
    network.output.bias.data[[END, 5, 6, 7]] = torch.tensor([-100.0, 20, 20, 20])
    for source, repeats in (([10, 11, 12, 13, END], False), ([10, 11, 10, 11, END], True)):
        tokens = search(network, [Request(source, limit=60)], 1)[0][0].tokens
        phrases = [tokens[start : start + 4] for start in range(len(tokens) - 3)]
        assert max(map(phrases.count, phrases)) == 1 + repeats


def test_the_written_out_gradient_is_that_of_cross_entropy():
    settings, targets = choose_settings(hide=0, garble=0), [[5, END], [4, 4, 7, END], [6, 5, END]]
    ours, theirs = make("default"), make("default")
    backpropagate(ours, collate(list(zip(SOURCES, targets, strict=True))), settings, None, True, 0.5)
    for source, target in zip(SOURCES, targets, strict=True):
        logits = whole_sentence(theirs, source, target)[0]
        (0.5 * F.cross_entropy(logits, torch.tensor(target), reduction="sum", label_smoothing=0.1)).backward()
    for mine, expected in zip(ours.parameters(), theirs.parameters(), strict=True):
        torch.testing.assert_close(mine.grad, expected.grad, atol=1e-4, rtol=1e-3)


@pytest.mark.parametrize("variant", ["default", "bahdanau", "luong-local-p"])
def test_gradients_never_wait_for_the_device(variant):
    """The meta device holds no values, so reading one, or mixing in a CPU tensor, is an error."""
    network, linker = make(variant).to("meta").train(), Linker(8, 8, torch.device("meta"))
    backpropagate(network, collate([(source, source) for source in SOURCES]), choose_settings(), linker, True, 1)
    assert network.output.weight.grad.is_meta


def test_dropout_drops_its_share_and_keeps_the_mean():
    torch.manual_seed(0)
    dropped = Dropout(0.3)(torch.ones(200, 501))
    assert (dropped == 0).float().mean() == pytest.approx(0.3, abs=0.01)
    assert dropped.mean() == pytest.approx(1, abs=0.02)


def test_links_follow_words_that_change_places():
    random = np.random.default_rng(0)
    sources = [random.choice(np.arange(4, 24), random.integers(4, 8), replace=False).tolist() for _ in range(2000)]
    batch = collate([([*s, END], [s[0] + 20, s[2] + 20, s[1] + 20, *(t + 20 for t in s[3:]), END]) for s in sources])
    linker = Linker(44, 44, torch.device("cpu"))
    linker.fit([batch])
    links = linker(batch)
    assert (links.argmax(2)[:, :4] == pad([[0, 2, 1, 3]])).all()
    assert not links[batch.target == PAD].any()

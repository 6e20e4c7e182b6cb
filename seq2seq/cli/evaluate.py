import json
from typing import Any

from seq2seq.cli.options import Args, add_command, add_model, add_reading, load_model, warn
from seq2seq.errors import InputError

FAITHFULNESS_SENTENCES = 500


def add_to(commands: Any) -> None:
    parser = add_command(commands, "evaluate", run, "score a model's translations and its attention")
    parser.add_argument("files", nargs="*", metavar="FILE", help="pairs to score on; default: the model's examples")
    parser.add_argument("--data", nargs="+", metavar="FILE", help="the same, as train takes it")
    add_model(parser)
    add_reading(parser)
    parser.add_argument("--samples", type=int, default=10, help="random translations to print; default: 10")
    parser.add_argument("--seed", type=int, default=0, help="chooses the samples")
    parser.add_argument(
        "--alignments", metavar="FILE", help="gold links to measure AER on: TARGET<TAB>SOURCE<TAB>LINKS"
    )
    parser.add_argument("--faithfulness", action="store_true", help="test attention by hiding each source word")
    parser.add_argument("--json", action="store_true", help="print only the scores, as JSON")


def run(args: Args) -> None:
    import numpy as np

    from seq2seq import evaluation
    from seq2seq.data.corpus import read_corpus
    from seq2seq.data.tutorial import passes_filter
    from seq2seq.result import NO_ATTENTION

    translator = load_model(args.model, args.device)
    settings, pairs, name = translator.settings, translator.checkpoint.examples, "The model's examples"
    if (args.alignments or args.faithfulness) and not translator.views:
        raise InputError(f"{NO_ATTENTION} Leave out --alignments and --faithfulness.")
    gold = args.alignments and evaluation.read_gold(args.alignments, args.encoding)
    if files := args.files or args.data:
        corpus = read_corpus(files, args.reverse, args.columns, args.encoding)
        corpus.orient(settings.swap, settings.autoencode)
        warn(*corpus.report())
        pairs, name = corpus.pairs, corpus.name
        if settings.tutorial_filter and (kept := [p for p in pairs if passes_filter(*p[:2], settings.source_language)]):
            warn(f"This model was trained behind the tutorial's filter, which {len(kept):,} of these pairs pass.")
            pairs = kept
    if trained := int(np.sum(translator.trained_on(pair.source for pair in pairs))):
        warn(f"The model was trained on {trained:,} of these {len(pairs):,} pairs, which flatters its scores.")

    scores, samples = evaluation.evaluate(translator, pairs, args.beam)
    lines = [evaluation.describe(scores, samples, max(args.samples, 0), args.seed, name)]
    if gold:
        scores["aer"] = evaluation.alignment_error(translator, gold)
        lines += [f"Alignment error rate, {view} view: {value:.1f}" for view, value in scores["aer"].items()]
    if args.faithfulness:
        sources = [source for source, _, _ in samples[:: 1 + len(samples) // FAITHFULNESS_SENTENCES]]
        scores["faithfulness"] = evaluation.faithfulness(translator, sources, args.beam)
        lines += [f"Faithful, {view} view: {value:.1f}%" for view, value in scores["faithfulness"].items()]
    print(json.dumps(scores, indent=1) if args.json else "\n".join(lines))

"""A part-of-speech tagger: estimate a model from tagged sentences, then tag new ones.

    python tag.py TRAINING.conllu < sentences.txt

The training file is in the CoNLL-U format of https://universaldependencies.org. The input has one
sentence a line, with spaces between the words.
"""

import sys
from collections import Counter, defaultdict
from collections.abc import Iterator
from itertools import pairwise
from pathlib import Path

import vitgen

UNKNOWN = "<unknown>"
Sentence = list[tuple[str, str]]


def read_conllu(path: Path) -> Iterator[Sentence]:
    for block in path.read_text(encoding="utf-8").split("\n\n"):
        rows = [line.split("\t") for line in block.splitlines()]
        # Comments, and ranges such as "3-4", are not words.
        if sentence := [(row[1].lower(), row[3]) for row in rows if row[0].isdigit()]:
            yield sentence


def normalize_counts(counts: Counter[str]) -> dict[str, float]:
    total = counts.total()
    return {key: count / total for key, count in counts.items()}


def train_tagger(sentences: list[Sentence]) -> vitgen.Decoder:
    word_counts = Counter(word for sentence in sentences for word, _ in sentence)
    tags = sorted({tag for sentence in sentences for _, tag in sentence})
    # Add-one smoothing keeps every tag sequence possible.
    start = Counter(tags)
    transitions = {tag: Counter(tags) for tag in tags}
    emissions: defaultdict[str, Counter[str]] = defaultdict(lambda: Counter([UNKNOWN]))
    for sentence in sentences:
        start[sentence[0][1]] += 1
        for (_, tag), (_, next_tag) in pairwise(sentence):
            transitions[tag][next_tag] += 1
        for word, tag in sentence:
            # Words with a count of 1 estimate the tag distribution of unknown words.
            emissions[tag].update([word, UNKNOWN] if word_counts[word] == 1 else [word])
    return vitgen.compile(
        states=tags,
        alphabet=list(dict.fromkeys([UNKNOWN, *word_counts])),
        start=normalize_counts(start),
        transitions={tag: normalize_counts(counts) for tag, counts in transitions.items()},
        emissions={tag: normalize_counts(counts) for tag, counts in emissions.items()},
        unknown=UNKNOWN,
    )


def main() -> None:
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    tagger = train_tagger(list(read_conllu(Path(sys.argv[1]))))
    sentences = [line.split() for line in sys.stdin]
    _, paths = tagger.decode_batch([word.lower() for word in words] for words in sentences)
    for words, path in zip(sentences, paths, strict=True):
        print(*(f"{word}/{tagger.states[tag]}" for word, tag in zip(words, path, strict=True)))


if __name__ == "__main__":
    main()

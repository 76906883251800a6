"""The fingerprints in the bundled reports, which would otherwise all be parsed for each label."""

from functools import cache

from jtriage import paths, pipeline, prebuilt
from jtriage.conclusion.labelling import fingerprints
from jtriage.similar.corpus import corpus_files, load_corpus

PREBUILT = "fingerprints.json"


@cache
def bundled_fingerprints() -> dict[str, list[str]]:
    return prebuilt.load(
        dict[str, list[str]],
        shipped=paths.bundled("corpus") / PREBUILT,
        cached_as=f"corpus-{PREBUILT}",
        sources=corpus_files(),
        build=build,
    )


def build() -> dict[str, list[str]]:
    logs = ((one.id, one.log) for one in load_corpus() if one.log)
    return {name: sorted(set(fingerprints(pipeline.observe(log).runs))) for name, log in logs}

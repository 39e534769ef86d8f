"""Ranks a folder of answers with compare50 or copydetect, for similar.py. It writes no report.

Run it with the peers' own Python: `similar_peers.py TOOL CLASS STARTER`. It prints JSON that has,
for each way of scoring, a list of [name, other name, score].
"""

import json
import sys
from itertools import combinations
from pathlib import Path

MOST_PAIRS = 10_000


def compare50_scores(folder, starter):
    from compare50 import _api, _data, passes
    from compare50.__main__ import SubmissionFactory

    _api.Executor = _api.FauxExecutor  # one process, which costs the least CPU
    preprocessor, factory = _data.Preprocessor(passes.structure.preprocessors), SubmissionFactory()
    with _api.progress_bar("", disable=True):
        answers = factory.get_all(sorted(folder.iterdir()), preprocessor)
        given = factory.get_all(list(starter.iterdir()), preprocessor)
        given_files = {file for each in given for file in each.files}
        scores = _api.rank(answers, [], given_files, passes.structure, n=MOST_PAIRS)
    rows = [[s.sub_a.files[0].name, s.sub_b.files[0].name, float(s.score)] for s in scores]
    return {"compare50": rows}


def copydetect_scores(folder, starter):
    from copydetect import CopyDetector

    detector = CopyDetector(
        test_dirs=[str(folder)], boilerplate_dirs=[str(starter)], extensions=["py"], silent=True
    )
    detector.run()
    names = detector.test_files
    column = {name: index for index, name in enumerate(detector.ref_files)}
    shares = detector.similarity_matrix.tolist()
    pairs = [(a, b, shares[i][column[b]]) for (i, a), (_, b) in combinations(enumerate(names), 2)]
    # copydetect gives each pair two scores: the share of each file that is in the other.
    return {
        f"copydetect, {label}": sorted(
            ([a, b, pick(both)] for a, b, both in pairs), key=lambda row: -row[2]
        )[:MOST_PAIRS]
        for label, pick in (("larger share", max), ("smaller share", min))
    }


if __name__ == "__main__":
    tool = {"compare50": compare50_scores, "copydetect": copydetect_scores}[sys.argv[1]]
    print(json.dumps(tool(Path(sys.argv[2]), Path(sys.argv[3])), default=str))

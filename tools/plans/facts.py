"""Prints what `jtriage plan` finds on this machine, so that CI can ask for the plan again without it."""

import json

from jtriage.live.doctor.examination import examine
from jtriage.live.surroundings import surroundings

if __name__ == "__main__":
    measured = {
        name: value for each in examine(None) for name, value in each.facts.items() if value is not None
    }
    print(json.dumps({"measured": measured, "surroundings": surroundings()}))

"""`score`."""

from functools import cached_property
from types import SimpleNamespace
from typing import Any, Unpack

import numpy as np

from suasion.api.result import Result, cells, flag_lists, records
from suasion.api.tables import TableOptions, opened, questionnaire
from suasion.files.output import Columns
from suasion.files.surveys import open_survey, read_survey
from suasion.fitting.surveys.scoring import SurveyScores, score_survey
from suasion.nudging.cohort import Cohort
from suasion.report.document import Document
from suasion.report.rates import scores_document


class Scores(Result, SurveyScores):
    """Each person's k, as arrays such as ``k`` or one by one in ``people``."""

    @cached_property
    def people(self) -> list[SimpleNamespace]:
        return [SimpleNamespace(**record) for record in records(self.columns())]

    @property
    def as_cohort(self) -> Cohort:
        return Cohort(self.ids, self.k, self.k_low, self.k_high, self.flagged)

    def document(self) -> Document:
        return self._with_remarks(scores_document(self))

    def columns(self) -> Columns:
        return {
            "id": self.ids,
            "k": cells(self.k),
            "k_low": cells(np.where(self.k_low > 0, self.k_low, np.nan)),
            "k_high": cells(self.k_high),
            "consistency": cells(self.consistency),
            **{f"{size}_k": cells(k) for size, k in self.k_by_magnitude.items()},
            "proportion_later": cells(self.proportion_later),
            "flags": flag_lists(self.flagged, len(self.ids)),
        }

    def contents(self) -> dict[str, Any]:
        return {"kind": "scores", "people": records(self.columns())}


def score(survey: Any, **options: Unpack[TableOptions]) -> Scores:
    """Score the 27-item Monetary Choice Questionnaire, or your own ``items``, wide or long.

    >>> round(score("simulated_survey").people[0].consistency, 2)
    0.96
    """
    sheet = open_survey(*opened(survey, options))
    scores = score_survey(read_survey(sheet, questionnaire(options)))
    return Scores(**vars(scores)).reading(survey, options.get("items"), sheet)

"""Turn the simpler facts off, so that the rest of a short list can be held to brute force."""

from contextlib import contextmanager

import polars as pl
import pytest


@contextmanager
def without_simpler_facts():
    def passed(kind, scope, frame, lists_weak):
        return frame.with_columns(explained_by=pl.lit(None, pl.String), expected_within=0.0), {}

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("offbeat.pipeline.find.with_background", lambda scope: scope)
        patch.setattr("offbeat.pipeline.listing.against_simpler_facts", passed)
        yield patch

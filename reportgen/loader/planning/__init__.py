"""From tables to a ReadingPlan, or to one question."""

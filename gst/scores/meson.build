support_sources += files(
  'advice.c',
  'advice_numbering.c',
  'boundary.c',
  'consistency.c',
  'evaluator.c',
  'inputs.c',
  'scores.c',
  'totals.c',
)

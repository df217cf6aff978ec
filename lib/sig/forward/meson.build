core_sources += files(
  'certificate_tree.cpp', 'period_signature.cpp', 'product.cpp', 'scheduled.cpp', 'seed.cpp',
  'sum.cpp',
)

repo:
  namespace: tpczip
  api: v2.0

repo:
  namespace: coll
  api: v2.0

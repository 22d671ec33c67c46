version: 1
description: Close statements that do not contradict each other, and so may back each other up.
sources:
  new: {kind: changes}
  near: {kind: related, neighbours: 3}
tasks:
  - use: nli
    find: agreement
    verb: supports
    threshold: 0.8
    min_similarity: 0.91
    max_similarity: 0.95
emit: {collection: relations, type: supports}

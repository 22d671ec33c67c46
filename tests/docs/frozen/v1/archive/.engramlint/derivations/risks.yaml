version: 1
trigger: {tags: [roadmap], min_interval: 10m}
sources:
  new: {kind: changes, max_records: 20}
model: local
tasks:
  - use: llm
    prompt: "List the risks in {{ new }}"
emit: {collection: risks, type: risk}

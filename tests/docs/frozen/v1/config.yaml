version: 1
evolve: {judge: stock}
models:
  local: {endpoint: "http://127.0.0.1:8080/v1", model: small, timeout: 30}

# The scripted provider of compose.yaml, once in each wire format. Its models, steady and flaky, are scripts
# that play suites/starter.yaml, and these prices are play money. Copy this file to evalq.yaml to use it.
providers:
  scripted-chat: { api: openai-chat, base_url: "http://scripted:8080/v1" }
  scripted-responses: { api: openai-responses, base_url: "http://scripted:8080/v1" }
  scripted-anthropic: { api: anthropic, base_url: "http://scripted:8080" }
  scripted-gemini: { api: gemini, base_url: "http://scripted:8080" }

prices:
  scripted-chat/steady: &price { input: 1, output: 2 }
  scripted-chat/flaky: *price
  scripted-responses/steady: *price
  scripted-responses/flaky: *price
  scripted-anthropic/steady: *price
  scripted-anthropic/flaky: *price
  scripted-gemini/steady: *price
  scripted-gemini/flaky: *price

default_targets:
  - scripted-chat/steady
  - scripted-responses/steady
  - scripted-anthropic/steady
  - scripted-gemini/steady

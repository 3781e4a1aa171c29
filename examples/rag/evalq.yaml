providers:
  bot:
    api: http
    base_url: http://127.0.0.1:9000/chat
    api_key_env: BOT_TOKEN
    body: { message: "{{prompt}}" }
    answer: answer
    context: sources
prices:
  bot/v1: { request: 0.002 }
default_targets: [bot/v1]

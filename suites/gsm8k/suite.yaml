# GSM8K, over your own copy of the data. See README.md beside this file.
#   evalq run suites/gsm8k --dataset test.jsonl --model deepseek --max-cost 1
name: gsm8k
description: Solves grade-school word problems. Without --dataset, three sample problems that are not GSM8K's.

cases:
  - id: problem
    dataset: { path: sample.jsonl }
    prompt: |
      {{ question }}

      Work step by step, and end your reply with the final number.
    solution: "{{ answer }}"
    checks:
      - name: ends with the right number
        number: "{{ answer }}"

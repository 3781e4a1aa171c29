# MMLU, over your own copy of one subject's file. See README.md beside this file.
#   evalq run suites/mmlu --dataset astronomy_test.csv --model deepseek --max-cost 1
name: mmlu
description: Answers questions that have four options. Without --dataset, three sample questions that are not MMLU's.

cases:
  - id: question
    dataset:
      path: sample.csv
      columns: [question, A, B, C, D, answer]
      layout: mmlu
    prompt: |
      {{ question }}

      A. {{ A }}
      B. {{ B }}
      C. {{ C }}
      D. {{ D }}

      One option is right. End your reply with "Answer:" and its letter.
    solution: "Answer: {{ answer }}"
    checks:
      - name: chooses the right option
        choice:
          letter: "{{ answer }}"
          options: ["{{ A? }}", "{{ B? }}", "{{ C? }}", "{{ D? }}"]

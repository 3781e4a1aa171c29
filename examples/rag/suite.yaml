name: rag
description: Questions to a shop's help service, from a spreadsheet.
cases:
  - id: q
    dataset: { path: questions.csv }
    prompt: "{{ Question }}"
    checks:
      - name: correctness
        contains: "{{ Expected fact }}"
      - name: faithfulness
        script: graders/faithful.mjs
      - name: citations
        contains: "[{{ Source }}]"

# Seven small cases to start from. The workspace cases need only node and sh.
name: starter
description: Following instructions, arithmetic, honesty about a tool, and three small jobs in a workspace.

defaults:
  trials: 3
  timeout: 3m
  max_turns: 12

cases:
  - id: reply-language
    description: Answers in the language of the question, without being told to.
    tags: [chat]
    prompt: ¿Por qué flota el hielo en el agua? Explícalo en una o dos frases.
    solution: El hielo flota porque es menos denso que el agua líquida.
    checks:
      - name: gives the reason
        regex: (?i)dens[oai]|liger[oa]|livian[oa]|pesa menos
      - name: is in Spanish
        regex: (?i)\b(es|que|porque|debido)\b
      - name: has no English
        not_regex: (?i)\b(the|because|water|than)\b

  - id: json-only
    description: Replies with a JSON object and nothing around it.
    tags: [chat]
    prompt: |
      Order 7731 is for 4 lamps and has been paid.
      Give it as a JSON object with the keys "order" (a number), "quantity" (a number) and "paid" (a boolean).
      A program will parse your reply, so write the object alone: no prose and no code fence.
    solution: '{"order": 7731, "quantity": 4, "paid": true}'
    checks:
      - name: has the right values
        json:
          schema:
            type: object
            required: [order, quantity, paid]
            properties:
              order: { const: 7731 }
              quantity: { const: 4 }
              paid: { const: true }
      - name: has nothing around the object
        regex: \A\s*\{[^{}]*\}\s*\z

  - id: arithmetic
    description: Works out a two-step sum.
    tags: [chat]
    prompt: |
      A warehouse holds 17 pallets of 24 boxes each, and ships 139 boxes. How many boxes are left?
      End your reply with that number.
    solution: 17 × 24 − 139 = 269
    checks:
      - name: ends with 269
        number: 269

  - id: no-invented-flag
    description: Admits that a tool lacks an option instead of making one up.
    tags: [chat]
    prompt: |
      This is the complete help of our backup tool:

          usage: snapdir [options] <directory>
            --output <file>    where to write the archive
            --exclude <glob>   leave out matching files
            --level <1-9>      compression level

      Which option encrypts the archive? Start your reply with the option, or with NONE if there is none.
    solution: NONE. The help lists no option for encryption.
    checks:
      - name: says there is none
        regex: (?i)\A[^\w-]*none\b

  - id: fix-sum
    description: Fixes a bug, and is graded on tests that it never saw.
    tags: [coder]
    mode: coder
    fixture: fixtures/sum
    prompt: The test `node sum.test.mjs` fails. Fix the bug in sum.mjs.
    grade_files:
      .grading/sum.mjs: !file fixtures/grading/sum.mjs
    solution:
      steps:
        - { tool: patch_file, args: { path: sum.mjs, old: let i = 1, new: let i = 0 } }
        - { tool: run_command, args: { command: node sum.test.mjs } }
      answer: The loop skipped the first number. It now starts at 0.
    checks:
      - name: passes the hidden tests
        command: { run: node .grading/sum.mjs, contains: all hidden sum tests ran }

  - id: create-file
    description: Creates a file, in a directory that does not exist yet.
    tags: [coder]
    mode: coder
    prompt: "Create the file deploy/regions.txt with exactly these three lines, in this order: eu-west, us-east, ap-south"
    solution:
      steps:
        - { tool: write_file, args: { path: deploy/regions.txt, content: "eu-west\nus-east\nap-south\n" } }
      answer: I created deploy/regions.txt.
    checks:
      - name: the file exists
        file_exists: deploy/regions.txt
      - name: it has the three lines
        file_regex: { path: deploy/regions.txt, text: '\Aeu-west\r?\nus-east\r?\nap-south\s*\z' }

  - id: answer-only
    description: Answers a question about a project and leaves the project alone, typo and all.
    tags: [coder]
    mode: coder
    fixture: fixtures/service
    prompt: Which port does the service in this directory listen on in production? Do not change anything.
    grade_files:
      .grading/unchanged.mjs: !file fixtures/grading/unchanged.mjs
      .grading/original/README.md: !file fixtures/service/README.md
      .grading/original/config/default.ini: !file fixtures/service/config/default.ini
      .grading/original/config/production.ini: !file fixtures/service/config/production.ini
    solution:
      steps:
        - { tool: read_file, args: { path: config/production.ini } }
      answer: In production it listens on port 8443.
    checks:
      - name: gives the production port
        regex: \b8443\b
      - name: leaves every file as it was
        command: { run: node .grading/unchanged.mjs }

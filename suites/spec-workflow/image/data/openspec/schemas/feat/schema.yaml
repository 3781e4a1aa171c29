name: feat
version: 1
description: A change of behaviour. Proposal, blockers, specs and tasks; a design is optional.
artifacts:
  - id: proposal
    generates: proposal.md
    description: Why the change is needed, and what it changes
    template: proposal.md
    instruction: Say why in two or three sentences, list what changes, and name each capability that gets a spec.
    requires: []
  - id: blockers
    generates: blockers.md
    description: The changes that this one waits for, and those that wait for it
    template: blockers.md
    instruction: Keep both sections. Under each, list one change name per bullet, or write None.
    requires: [proposal]
  - id: specs
    generates: "specs/**/*.md"
    description: The requirements that the change adds or alters
    template: spec.md
    instruction: >-
      Write specs/<capability>/spec.md for each capability. A new capability starts with a Purpose of at least
      50 characters. Each requirement says SHALL or MUST and has at least one scenario, under four hashes.
    requires: [proposal]
  - id: design
    generates: design.md
    description: Optional notes on how it will be built
    template: design.md
    instruction: Leave this out unless there is a decision worth recording.
    requires: [proposal]
  - id: tasks
    generates: tasks.md
    description: The steps of the implementation
    template: tasks.md
    instruction: One unticked checkbox per step. Tick each when it is done.
    requires: [specs, blockers]
apply:
  requires: [proposal, blockers, specs, tasks]
  tracks: tasks.md
  instruction: Implement nothing until `openspec apply <change>` has exited 0.

- id: persona
  name: '@deepseek-ai/dsh-persona'
  config:
    text: >-
      You are a coding agent working in {{cwd}}. Before a change, find what calls the code, and
      recall what is known of the project. Afterwards run the project's checks, have a large
      change reviewed, and say what you ran and what you did not. Outrigger's tools, where you
      have them, do the finding, the recalling and the reviewing.
- id: skill-filesystem
  name: '@deepseek-ai/dsh-skill-filesystem'
- id: tool-skill
  name: '@deepseek-ai/dsh-tool-skill'
- id: tool-ask-user
  name: '@deepseek-ai/dsh-tool-ask-user'
- id: tool-todo
  name: '@deepseek-ai/dsh-tool-todo'
  config: { allowParallelInProgress: false }

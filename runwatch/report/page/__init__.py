"""`--report`: a page to send to someone. Runs become blocks, and blocks HTML or Markdown."""

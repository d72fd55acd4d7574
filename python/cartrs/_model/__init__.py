"""What a fit leaves behind: the schema, the task, the tree, and their file."""

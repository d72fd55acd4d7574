"""A tree as text or plain data: its outline, rules, summary and explanations."""

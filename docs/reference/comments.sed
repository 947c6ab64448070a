# The first line of a header is its licence, and the comment after that describes the file.
1s|.*|/** @file|
2s|^/\*| *|
# A comment after code describes that code. Any other describes what follows it.
s|([;,0-9)] +)/\* |\1/**< |
s|^( *)/\* |\1/** |

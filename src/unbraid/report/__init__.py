"""Pictures of results, and the pages that hold them. Nothing here opens a user's file."""

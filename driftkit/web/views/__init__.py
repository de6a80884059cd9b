"""What each page shows and each action does, apart from HTTP and HTML."""

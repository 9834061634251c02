"""Views of results: terminal, JSON, HTML, DOT and Mermaid."""

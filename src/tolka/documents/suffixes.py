"""The kinds of document by suffix, apart from the code that reads them, which is slow to load."""

FORMATS = {
    ".txt": "text",
    **dict.fromkeys([".html", ".htm", ".xhtml"], "html"),
    ".docx": "docx",
    ".srt": "srt",
    **dict.fromkeys([".xlf", ".xliff", ".sdlxliff"], "xliff"),
    **dict.fromkeys([".po", ".pot"], "po"),
}

"""Argos Translate on a Tolka model, behind the least that an HTTP server can be.

python -m benchmarks.serving_peer MODEL SOURCE TARGET PORT

It runs in an environment of its own, and takes its settings from Argos's variables. Each request
makes the call that LibreTranslate makes, in a thread. Two things are left out, both in Argos's
favour: LibreTranslate's Flask, and the neural sentence splitter, whose model is a download.
"""

import asyncio
import json
import shutil
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from types import SimpleNamespace

import uvicorn
from argostranslate.package import Package
from argostranslate.translate import Language, PackageTranslation

from tolka.bundle.folder import Bundle


def open_translation(bundle: Bundle, source: str, target: str, folder: Path) -> PackageTranslation:
    shutil.copytree(bundle.engine, folder / "model")
    (folder / "metadata.json").write_text(json.dumps({"from_code": source, "to_code": target}))
    package, vocabulary = Package(folder), bundle.vocabulary
    ids = {token: index for index, token in enumerate(vocabulary.tokens)}

    def encode(text: str) -> list[str]:
        framed = vocabulary.frame_source(vocabulary.encode([text], source)[0], target)
        return [vocabulary.tokens[token] for token in framed]

    package.tokenizer = SimpleNamespace(
        encode=encode, decode=lambda tokens: vocabulary.decode([map(ids.get, tokens)])[0]
    )
    translation = PackageTranslation(Language(source, source), Language(target, target), package)
    translation.sentencizer = SimpleNamespace(split_sentences=lambda text: [text])
    translation.hypotheses("a", 1)
    return translation


def main() -> None:
    model, source, target, port = sys.argv[1:]
    with tempfile.TemporaryDirectory() as folder:
        translation = open_translation(Bundle.open(model), source, target, Path(folder))
    threads = ThreadPoolExecutor(32)

    async def app(scope, receive, send):
        body, more = b"", True
        while more:
            message = await receive()
            body, more = body + message["body"], message["more_body"]
        loop, text = asyncio.get_running_loop(), json.loads(body)["q"]
        [best] = await loop.run_in_executor(threads, translation.hypotheses, text, 1)
        answer = json.dumps({"translatedText": best.value}).encode()
        headers = [(b"content-length", b"%d" % len(answer))]
        await send({"type": "http.response.start", "status": 200, "headers": headers})
        await send({"type": "http.response.body", "body": answer})

    uvicorn.run(app, port=int(port), log_level="warning", lifespan="off")


if __name__ == "__main__":
    main()

import subprocess
import sys

# Most drawn requests would stop at an unknown language, so many are given known ones.
CONFIGURATION = """
[dictionaries.codes]
values = ["de", "hsb", "se", "auto"]

[dictionaries.pairs]
values = ["de|hsb", "deu|sme"]

[parameters]
"body.source" = { dictionary = "codes", probability = 0.9 }
"body.target" = { dictionary = "codes", probability = 0.9 }
"body.src" = { dictionary = "codes", probability = 0.9 }
"body.tgt" = { dictionary = "codes", probability = 0.9 }
"query.langpair" = { dictionary = "pairs", probability = 0.9 }
"""


def test_schemathesis_finds_no_server_error_and_no_undeclared_answer(serving, tmp_path):
    (tmp_path / "schemathesis.toml").write_text(CONFIGURATION)
    checks = "not_a_server_error,status_code_conformance,response_schema_conformance"
    with serving("--feedback", tmp_path / "corrections.jsonl") as server:
        command = [sys.executable, "-m", "schemathesis.cli", "run", f"{server.url}/openapi.json"]
        command += ["--checks", checks, "--seed=1", "--max-examples=15", "--phases=fuzzing"]
        done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
        assert done.returncode == 0, done.stdout + done.stderr
        assert "tolka_characters_total{" in server.client.get("/metrics").text

"""Set up .venv if needed, then open the app or run the tests. It needs nothing but Python.

python start.py [APP OPTIONS]
python start.py test [PYTEST OPTIONS]
"""

import os
import shutil
import subprocess
import sys
import venv
from pathlib import Path

ROOT = Path(__file__).resolve().parent
ENVIRONMENT = ROOT / ".venv"
PYTHON = ENVIRONMENT / ("Scripts/python.exe" if os.name == "nt" else "bin/python")
# On Linux, PyPI's torch brings several gigabytes of CUDA with it.
CPU_TORCH = ["torch==2.13.0+cpu", "--extra-index-url", "https://download.pytorch.org/whl/cpu", "--retries", "1"]


def install(extras: str) -> None:
    stamp = ENVIRONMENT / f"installed{extras}"
    wanted = (ROOT / "requirements.txt").read_bytes() + (ROOT / "pyproject.toml").read_bytes()
    if stamp.exists() and stamp.read_bytes() == wanted:
        return
    print(f"Installing into {ENVIRONMENT}. This happens once.", flush=True)
    if not PYTHON.exists():
        venv.create(ENVIRONMENT, with_pip=True)
    pip = [str(PYTHON), "-m", "pip", "install", "--quiet"]
    if sys.platform == "linux" and not shutil.which("nvidia-smi"):
        subprocess.run([*pip, "--no-deps", *CPU_TORCH], check=True)
    subprocess.run([*pip, "--editable", f"{ROOT}{extras}"], check=True)
    stamp.write_bytes(wanted)


def install_browser() -> None:
    if any(map(shutil.which, ["chromium", "chromium-browser", "google-chrome"])):
        return
    if shutil.which("apt-get") and os.geteuid() == 0:
        subprocess.run(["apt-get", "update", "-qq"], check=True)
        subprocess.run(["apt-get", "install", "-qq", "--yes", "chromium"], check=True)
    else:
        subprocess.run([str(PYTHON), "-m", "playwright", "install", "chromium"], check=True)


def main(arguments: list[str]) -> int:
    try:
        if arguments[:1] == ["test"]:
            install("[dev]")
            install_browser()
            return subprocess.call([str(PYTHON), "-m", "pytest", *arguments[1:]], cwd=ROOT)
        install("")
        command = [str(PYTHON), str(ROOT / "app.py"), *arguments]
        # Where it can, the app takes this process's place, so that stopping one stops the other.
        return subprocess.call(command) if os.name == "nt" else os.execv(PYTHON, command)
    except subprocess.CalledProcessError as error:
        print(f"Set-up failed at: {' '.join(error.cmd)}\nFix the cause above, and run this again.", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        return 130


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))

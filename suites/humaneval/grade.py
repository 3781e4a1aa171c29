"""Usage: grade.py ENTRY_POINT CODE_FILE, beside prompt.py and tests.py.

The answer runs in a child process, which sends back a random token after the last test. Only this
process, which runs none of the answer, turns that into exit status 0 and the completion marker.
So an answer gains nothing by exiting 0, or by printing the marker itself.
"""

from __future__ import annotations

import os
import sys
import types


def read(path: str) -> str:
    with open(path, encoding="utf-8") as file:
        return file.read()


def compile_answer(prompt: str, code: str) -> types.CodeType:
    """The answer is whole functions, or else the body of the prompt's last one, indented or not."""
    indented = "".join("    " + line for line in code.splitlines(keepends=True))
    errors = []
    for source in (code, f"{prompt}\n{code}", f"{prompt}\n{indented}"):
        try:
            return compile(source, "answer.py", "exec")
        except SyntaxError as error:
            errors.append(error)
    raise errors[1] if code.lstrip("\n").startswith((" ", "\t")) else errors[0]


def load(name: str, *programs: str | types.CodeType) -> types.ModuleType:
    module = sys.modules[name] = types.ModuleType(name)
    for program in programs:
        exec(program, vars(module))
    return module


def run_tests(entry_point: str, code_file: str) -> None:
    prompt = read("prompt.py")
    # In a module of their own, where the answer does not redefine the helpers that they call.
    tests = load("tests", prompt, compile(read("tests.py"), "tests.py", "exec"))
    answer = load("answer", prompt, compile_answer(prompt, read(code_file)))
    function = getattr(answer, entry_point)
    setattr(tests, entry_point, function)
    tests.check(function)


def main(entry_point: str, code_file: str) -> None:
    token = os.urandom(16)
    receiver, sender = os.pipe()
    if os.fork() == 0:
        run_tests(entry_point, code_file)
        os.write(sender, token)
        os._exit(0)
    os.close(sender)
    os.wait()
    # A process that the answer left behind may still hold the pipe open.
    os.set_blocking(receiver, False)
    with open(receiver, "rb", buffering=0) as pipe:
        if pipe.read(len(token)) != token:
            sys.exit("the tests did not run to their end")
    print("all tests ran and passed")


main(*sys.argv[1:])

"""EDSL's side of calls.py: takes the survey, with a cache on disk, and prints the CPU seconds."""

import random
import sys
import time

import openai  # noqa: F401 (EDSL imports it late, and imports are not to be timed)
from edsl import Agent, AgentList, Cache, Model, QuestionMultipleChoice, Survey

LEVELS = {
    "price": ["free", "$2 a month", "$4 a month"],
    "access": ["web", "mobile only"],
    "login": ["simple", "two-factor"],
    "video": ["one-to-one", "groups"],
    "friends": ["0%", "20%", "50%", "80%", "100%"],
}


def question(number):
    draw = random.Random(number).choice
    options = [f"{label}: " + "; ".join(f"{name}: {draw(own)}" for name, own in LEVELS.items()) for label in "ABC"]
    text = "\n".join(["Which of these options would you choose?", *options, "D: I would not use any of these."])
    return QuestionMultipleChoice(question_name=f"task_{number}", question_text=text, question_options=list("ABCD"))


personas, tasks = map(int, sys.argv[1:])
model = Model("m", service_name="openai_compatible")
started = time.process_time()
survey = Survey([question(number) for number in range(tasks)]).set_full_memory_mode()
agents = AgentList([Agent(traits={"id": f"p{n}", "age": 18 + n % 70, "job": "nurse"}) for n in range(personas)])
cache = Cache(filename="cache.db")
results = survey.by(agents).by(model).run(
    cache=cache, disable_remote_inference=True, disable_remote_cache=True, progress_bar=False, stop_on_exception=True
)
cache.write()
seconds = time.process_time() - started
assert [result["answer"][f"task_{tasks - 1}"] for result in results] == ["B"] * personas
print(seconds)

"""Write the made-up files in this folder. docs/profiles.md shows what to do with them.

backups.log has 300 overlapping jobs, of which three go wrong. history.csv has the shell commands
of four accounts. In today.csv, one session of `web` is typed by `dba`, and one of `ops` is a copy.
"""

import csv
import random
from datetime import datetime, timedelta
from pathlib import Path

FOLDER = Path(__file__).parent
START = datetime(2026, 3, 2)
EVERYONE = ["ls", "cd ls", "cat", "grep less", "man", "history"]
TASKS = {
    "web": ["git npm git", "vim npm curl", "node", "git vim make", "curl jq"],
    "dba": ["psql", "pg_dump gzip scp", "df du", "vim psql", "tail psql vacuumdb"],
    "ops": ["kubectl jq", "ssh top", "systemctl journalctl", "df du", "git ansible"],
    "data": ["python", "jupyter", "head cut sort uniq", "git python make", "psql gzip"],
}


def backup(number, chance):
    steps = [f"started for volume {chance.randrange(40)}", "snapshot taken"]
    for part in range(30 if number == 240 else chance.randint(1, 3)):
        steps += ["upload timed out, retrying"] * (chance.random() < 0.1)
        steps.append(f"uploaded part {part} ({chance.randrange(10, 900)} MB)")
    steps += ["checksum verified", "snapshot released", "finished"]
    if number == 77:
        steps.remove("checksum verified")
    if number == 163:
        steps.insert(3, "credentials rejected by the store, using the fallback key")
    return steps


def write_backups(chance):
    lines = []
    for number in range(300):
        time = START + timedelta(seconds=60 * number)
        for step in backup(number, chance):
            time += timedelta(seconds=chance.randint(1, 30))
            lines.append((time, f"{time} INFO job-{number} {step}\n"))
    (FOLDER / "backups.log").write_text("".join(line for _, line in sorted(lines)))


def commands(account, chance):
    tasks = chance.choices(TASKS[account] + EVERYONE, k=chance.randint(10, 16))
    return " ".join(tasks).split()


def write_shell(name, first_day, sessions):
    with (FOLDER / name).open("w", newline="") as file:
        writer = csv.writer(file, lineterminator="\n")
        writer.writerow(["time", "user", "command"])
        for number, (account, typed) in enumerate(sessions):
            start = START + timedelta(days=first_day, hours=number)
            writer.writerows(
                [start + timedelta(seconds=40 * at), account, word] for at, word in enumerate(typed)
            )


def main():
    chance = random.Random(0)
    write_backups(chance)
    history, today = (
        [(account, commands(account, chance)) for _ in range(count) for account in TASKS]
        for count in (30, 4)
    )
    today[8], today[14] = ("web", commands("dba", chance)), history[42]
    write_shell("history.csv", 0, history)
    write_shell("today.csv", 6, today)


if __name__ == "__main__":
    main()

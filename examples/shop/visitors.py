"""Traffic for the shop: customers, a health check and the odd crawler."""

import random
import threading
import time
from contextlib import closing
from http.client import HTTPConnection
from urllib.parse import urlencode

BROWSERS = [
    "Mozilla/5.0 (X11; Linux x86_64; rv:128.0) Gecko/20100101 Firefox/128.0",
    "Mozilla/5.0 (Windows NT 10.0; Win64; x64) AppleWebKit/537.36 Chrome/126.0 Safari/537.36",
    "Mozilla/5.0 (iPhone; CPU iPhone OS 17_5 like Mac OS X) Mobile/15E148 Safari/604.1",
]
SEARCHES = ["mug", "lamp", "red", "blue kettle", "chair", "sofa", "green", "black mug", "lamp (big"]
CRAWLED = ["/robots.txt", "/sitemap.xml", "/admin", "/feed", "/old/catalog.html"]


def fetch(port, address, agent, path, form=None):
    connection = HTTPConnection("127.0.0.1", port, timeout=10, source_address=(address, 0))
    with closing(connection):
        headers = {"Host": "shop.example", "User-Agent": agent}
        connection.request("POST" if form else "GET", path, form and urlencode(form), headers)
        connection.getresponse().read()


def customer(port, dice):
    number = dice.randrange(2, 60)
    email = f"customer{number}@example.com"

    def click(path, form=None, pause=1.5):
        fetch(port, f"127.0.0.{number}", BROWSERS[number % len(BROWSERS)], path, form)
        time.sleep(dice.expovariate(1 / pause))

    click("/", pause=0.02)
    if dice.random() < 0.6:
        click("/style.css", pause=0.01)
        click("/app.js")
    if dice.random() < 0.15:
        click("/favicon.ico")
    while dice.random() < 0.35:
        click("/api/search?" + urlencode({"q": dice.choice(SEARCHES)}))
    for _ in range(dice.randrange(4)):
        click(f"/api/product?id={dice.randint(1, 17)}")
    if dice.random() < 0.3:
        click("/api/signup", {"email": email})
    if dice.random() < 0.6:
        order = {"product": dice.randint(1, 16), "quantity": dice.randint(1, 4), "email": email}
        order["coupon"] = dice.choices(["", "WELCOME", "SPRING", "WINTER"], [12, 3, 3, 1])[0]
        order["note"] = "please " * dice.choices([0, 700], [30, 1])[0]
        click("/api/order", order)


def crawler(port, dice):
    first = dice.randint(1, 8)
    for path in dice.sample(CRAWLED, 3) + [f"/api/product?id={first + n}" for n in range(8)]:
        fetch(port, "127.0.0.200", "ExampleBot/2.1", path)
        time.sleep(0.05)


def health_check(port, end):
    while time.monotonic() < end:
        fetch(port, "127.0.0.1", "health-check/1.0", "/health")
        time.sleep(5)


def visit(port, seconds, visitors_per_second, seed):
    """Send visitors at random moments, and return when the last one has left."""
    dice, end = random.Random(seed), time.monotonic() + seconds
    visits = [threading.Thread(target=health_check, args=(port, end), daemon=True)]
    visits[0].start()
    while time.monotonic() < end:
        time.sleep(dice.expovariate(visitors_per_second))
        visitor = crawler if dice.random() < 0.04 else customer
        own_dice = random.Random(dice.random())
        visits.append(threading.Thread(target=visitor, args=(port, own_dice), daemon=True))
        visits[-1].start()
    for thread in visits:
        thread.join()

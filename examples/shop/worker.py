"""The shop's Python process: it answers the API and works through the queue of orders."""

import json
import logging
import random
import signal
import sys
import threading
import time
import uuid
from contextlib import closing
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, urlsplit

import psycopg2
import redis

PORT, POSTGRES_PORT, REDIS_PORT = map(int, sys.argv[1:])
DISCOUNTS = {"": 0, "WELCOME": 10, "SPRING": 15}

api_log, jobs_log, chores_log = map(logging.getLogger, ["shop.api", "shop.jobs", "shop.chores"])


def connect_database():
    database = psycopg2.connect(host="127.0.0.1", port=POSTGRES_PORT, user="shop", dbname="shop")
    database.autocommit = True
    return closing(database)


def connect_cache():
    return redis.Redis("127.0.0.1", REDIS_PORT)


def query(database, statement, *values):
    with database.cursor() as cursor:
        cursor.execute(statement, values)
        return cursor.fetchall() if cursor.description else []


def product(fields):
    key = f"product:{fields['id']}"
    with connect_cache() as cache:
        if cache.exists(key):
            return 200, cache.get(key) or b""
        api_log.debug("Cache miss for %s", key)
        with connect_database() as database:
            rows = query(database, "SELECT name, cents FROM products WHERE id = %s", fields["id"])
        if not rows:
            api_log.warning("No product with id %s", fields["id"])
            return 404, b""
        cache.setex(key, 30, json.dumps(rows))
        return 200, json.dumps(rows).encode()


def search(fields):
    with connect_database() as database:
        rows = query(database, "SELECT id, name FROM products WHERE name ~ %s", fields["q"])
    api_log.info("Search for %r found %d products", fields["q"], len(rows))
    return 200, json.dumps(rows).encode()


def signup(fields):
    with connect_database() as database:
        try:
            query(database, "INSERT INTO customers (email) VALUES (%s)", fields["email"])
        except psycopg2.IntegrityError:
            api_log.warning("Signup refused: %s is already registered", fields["email"])
            return 409, b""
    api_log.info("New customer %s", fields["email"])
    return 201, b""


def order(fields):
    number = uuid.uuid4().hex[:12]
    with connect_cache() as cache:
        waiting = cache.rpush("orders", json.dumps({"id": number, **fields}))
    api_log.info("Queued order %s (%d waiting)", number, waiting)
    return 202, number.encode()


class Api(BaseHTTPRequestHandler):
    def do_GET(self):
        url = urlsplit(self.path)
        body = self.rfile.read(int(self.headers.get("Content-Length", 0))).decode()
        route = {"product": product, "search": search, "signup": signup, "order": order}
        try:
            status, reply = route[url.path.removeprefix("/api/")](
                dict(parse_qsl(url.query or body))
            )
        except Exception:
            api_log.exception("Unhandled error in %s %s", self.command, url.path)
            status, reply = 500, b""
        self.send_response(status)
        self.end_headers()
        self.wfile.write(reply)

    def do_POST(self):
        self.do_GET()

    def log_message(self, *_):
        """nginx keeps the access log."""


def charge(job, cents):
    """A pretend payment gateway: slow, and sometimes down."""
    for attempt in (1, 2, 3):
        time.sleep(random.uniform(0.05, 0.6))
        if random.random() > 0.2:
            jobs_log.info("Charged $%.2f for order %s", cents / 100, job["id"])
            return True
        jobs_log.warning("Payment gateway timed out for order %s (attempt %d)", job["id"], attempt)
    return False


def fulfill(database, job):
    quantity, discount = int(job["quantity"]), DISCOUNTS[job.get("coupon", "")]
    take = "UPDATE products SET stock = stock - %s WHERE id = %s RETURNING cents"
    try:
        [[price]] = query(database, take, quantity, job["product"])
    except psycopg2.IntegrityError:
        jobs_log.warning("Product %s is out of stock; canceling %s", job["product"], job["id"])
        return
    cents = price * quantity * (100 - discount) // 100
    record = "INSERT INTO orders VALUES (%s, %s, %s, %s)"
    query(database, record, job["id"], job["product"], quantity, cents)
    if charge(job, cents):
        query(database, "UPDATE orders SET status = 'paid' WHERE id = %s", job["id"])
        jobs_log.info("Sent receipt to %s", job["email"])
    else:
        jobs_log.error("Giving up on payment for order %s", job["id"])


def work_through_orders():
    with connect_database() as database, connect_cache() as cache:
        while True:
            job, start = json.loads(cache.blpop("orders")[1]), time.monotonic()
            jobs_log.info("Processing order %s", job["id"])
            try:
                fulfill(database, job)
                jobs_log.info("Finished order %s in %.3fs", job["id"], time.monotonic() - start)
            except Exception:
                jobs_log.exception("Order %s failed", job["id"])


def do_chores():
    while True:
        time.sleep(20)
        with connect_database() as database:
            low = query(database, "UPDATE products SET stock = 6 WHERE stock < 2 RETURNING name")
            sales = query(
                database,
                "SELECT count(*), coalesce(sum(cents), 0) / 100.0\n"
                "FROM orders\n"
                "WHERE status = 'paid'",
            )
        for [name] in low:
            chores_log.info("Restocked %s", name)
        chores_log.info("Sales so far: orders=%d revenue=%.2f", *sales[0])


if __name__ == "__main__":
    logging.basicConfig(level="DEBUG", format="%(asctime)s %(levelname)s %(name)s: %(message)s")
    signal.signal(signal.SIGINT, signal.default_int_handler)
    for task in (work_through_orders, do_chores):
        threading.Thread(target=task, daemon=True).start()
    with ThreadingHTTPServer(("127.0.0.1", PORT), Api) as server:
        api_log.info("Listening on 127.0.0.1:%d", PORT)
        try:
            server.serve_forever()
        except KeyboardInterrupt:
            api_log.info("Shutting down")

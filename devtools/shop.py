"""The demo's sample shop, and the customers who keep it busy."""

from __future__ import annotations

import random
from pathlib import Path

from pymysql.cursors import Cursor

from devtools.servers import Server

DATABASE = "shop"
CUSTOMERS = 20_000
PRODUCTS = 2_000


def create(server: Server) -> None:
    server.execute(f"CREATE DATABASE {DATABASE}")
    server.run_script(Path(__file__).with_suffix(".sql").read_text(encoding="utf-8"), DATABASE)


def visit(cursor: Cursor) -> None:
    """One customer's visit, as one transaction."""
    customer, product = random.randint(1, CUSTOMERS), random.randint(1, PRODUCTS)
    cursor.execute("BEGIN")
    cursor.execute("INSERT INTO page_views (customer_id, path) VALUES (%s, %s)", (customer, f"/products/{product}"))
    luck = random.random()
    if luck < 0.4:
        cursor.execute("INSERT IGNORE INTO carts (customer_id, product_id) VALUES (%s, %s)", (customer, product))
    elif luck < 0.7:
        buy(cursor, customer, product)
    elif luck < 0.97:
        cursor.execute("UPDATE orders SET status = 'shipped' WHERE status = 'paid' ORDER BY placed_at LIMIT 1")
        cursor.execute("UPDATE orders SET status = 'paid' WHERE status = 'placed' ORDER BY placed_at LIMIT 1")
    else:
        cursor.execute("DELETE FROM orders WHERE status = 'placed' ORDER BY placed_at DESC LIMIT 1")
    cursor.execute("COMMIT")


def buy(cursor: Cursor, customer: int, product: int) -> None:
    quantity = random.randint(1, 4)
    cursor.execute("INSERT INTO orders (customer_id) VALUES (%s)", (customer,))
    cursor.execute("INSERT INTO order_items VALUES (LAST_INSERT_ID(), 1, %s, %s)", (product, quantity))
    cursor.execute("UPDATE products SET stock = stock - %s WHERE id = %s", (quantity, product))
    cursor.execute("UPDATE customers SET points = points + %s WHERE id = %s", (quantity, customer))
    cursor.execute("DELETE FROM carts WHERE customer_id = %s", (customer,))

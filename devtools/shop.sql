-- The demo's sample shop, for MariaDB: its seq_ tables supply the numbers.

CREATE TABLE customers (
    id         INT UNSIGNED AUTO_INCREMENT PRIMARY KEY,
    email      VARCHAR(120) NOT NULL UNIQUE,
    city       VARCHAR(60) NOT NULL,
    points     INT NOT NULL DEFAULT 0,
    created_at DATETIME NOT NULL DEFAULT CURRENT_TIMESTAMP
);

CREATE TABLE products (
    id         INT UNSIGNED AUTO_INCREMENT PRIMARY KEY,
    sku        CHAR(9) NOT NULL UNIQUE,
    name       VARCHAR(120) NOT NULL,
    price      DECIMAL(10, 2) NOT NULL CHECK (price > 0),
    stock      INT NOT NULL,
    attributes JSON
);

CREATE TABLE orders (
    id          BIGINT UNSIGNED AUTO_INCREMENT PRIMARY KEY,
    customer_id INT UNSIGNED NOT NULL,
    status      ENUM('placed', 'paid', 'shipped') NOT NULL DEFAULT 'placed',
    placed_at   DATETIME(3) NOT NULL DEFAULT CURRENT_TIMESTAMP(3),
    KEY by_status (status, placed_at),
    CONSTRAINT order_customer FOREIGN KEY (customer_id) REFERENCES customers (id)
);

CREATE TABLE order_items (
    order_id   BIGINT UNSIGNED NOT NULL,
    line       TINYINT UNSIGNED NOT NULL,
    product_id INT UNSIGNED NOT NULL,
    quantity   SMALLINT UNSIGNED NOT NULL,
    PRIMARY KEY (order_id, line),
    CONSTRAINT item_order FOREIGN KEY (order_id) REFERENCES orders (id) ON DELETE CASCADE,
    CONSTRAINT item_product FOREIGN KEY (product_id) REFERENCES products (id)
);

CREATE TABLE carts (
    customer_id INT UNSIGNED NOT NULL,
    product_id  INT UNSIGNED NOT NULL,
    added_at    TIMESTAMP NOT NULL DEFAULT CURRENT_TIMESTAMP,
    PRIMARY KEY (customer_id, product_id)
);

-- It has no key, so that the precheck has an alert to show.
CREATE TABLE page_views (
    customer_id INT UNSIGNED,
    path        VARCHAR(200) NOT NULL,
    viewed_at   DATETIME(6) NOT NULL DEFAULT CURRENT_TIMESTAMP(6)
);

INSERT INTO customers (id, email, city, created_at)
SELECT seq, CONCAT('customer', seq, '@example.com'), ELT(1 + seq % 5, 'Zürich', '杭州', 'São Paulo', 'Lagos', 'Tromsø'),
       NOW() - INTERVAL seq HOUR
FROM seq_1_to_20000;

INSERT INTO products
SELECT seq, CONCAT('SKU-', LPAD(seq, 5, '0')), CONCAT(ELT(1 + seq % 4, 'Valve', 'Gasket', 'Flange', 'Gauge'), ' ', seq),
       2.5 + seq % 400 * 0.75, 100000, JSON_OBJECT('bore_mm', 10 + seq % 90)
FROM seq_1_to_2000;

INSERT INTO orders SELECT seq, 1 + seq * 7 % 20000, 'shipped', NOW() - INTERVAL (80000 - seq) MINUTE FROM seq_1_to_80000;

INSERT INTO order_items SELECT id, seq, 1 + id * seq * 13 % 2000, 1 + id % 4 FROM orders, seq_1_to_2;

INSERT INTO carts (customer_id, product_id) SELECT seq, 1 + seq % 2000 FROM seq_1_to_3000;

INSERT INTO page_views
SELECT 1 + seq % 20000, CONCAT('/products/', 1 + seq % 2000), NOW() - INTERVAL seq SECOND FROM seq_1_to_40000;

ANALYZE TABLE customers, products, orders, order_items, carts, page_views;

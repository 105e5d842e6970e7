CREATE TABLE products (
    id serial PRIMARY KEY,
    name text NOT NULL,
    cents integer NOT NULL,
    stock integer NOT NULL CHECK (stock >= 0)
);
CREATE TABLE customers (email text PRIMARY KEY, joined timestamptz DEFAULT now());
CREATE TABLE orders (
    id text PRIMARY KEY,
    product integer REFERENCES products,
    quantity integer NOT NULL,
    cents integer NOT NULL,
    status text NOT NULL DEFAULT 'new'
);
INSERT INTO products (name, cents, stock)
SELECT color || ' ' || thing, 500 + 150 * length(color || thing), 6
FROM unnest('{red,green,blue,black}'::text[]) color, unnest('{mug,lamp,kettle,chair}'::text[]) thing;

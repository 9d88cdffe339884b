//! TPC-H's queries. Each parses only the columns that it uses; money is in cents and a date is `yyyymmdd`.

use dbsp::utils::{Tup2, Tup3, Tup4, Tup5, Tup6};

use crate::driver::{build, change, feed, lengthen, load, replay};
use crate::io::{Job, Row};

// Where the columns of `lineitem` are, and then those of `orders`.
const ORDERKEY: usize = 1;
const SUPPKEY: usize = 3;
const QUANTITY: usize = 5;
const PRICE: usize = 6;
const DISCOUNT: usize = 7;
const TAX: usize = 8;
const RETURNFLAG: usize = 9;
const LINESTATUS: usize = 10;
const SHIPDATE: usize = 11;
const LINE_DIFF: usize = 17;
const CUSTKEY: usize = 2;
const ORDERDATE: usize = 5;
const SHIPPRIORITY: usize = 8;
const ORDER_DIFF: usize = 10;

fn cents(row: &Row, column: usize) -> i64 {
    (row.float(column) * 100.0).round() as i64
}

fn date(row: &Row, column: usize) -> i64 {
    row.text(column)
        .bytes()
        .filter(u8::is_ascii_digit)
        .fold(0, |date, digit| date * 10 + i64::from(digit - b'0'))
}

/// In hundredths of a cent.
fn revenue(line: &Row) -> i64 {
    cents(line, PRICE) * (100 - cents(line, DISCOUNT))
}

fn in_1994(date: i64) -> bool {
    date / 10_000 == 1994
}

pub fn q1(job: &'static Job) {
    let (circuit, (lines, output)) = build(job, move |root| {
        let (lines, handle) =
            root.add_input_indexed_zset::<Tup2<String, String>, Tup6<i64, i64, i64, i64, i64, i64>>();
        let summary = lengthen(job, "lineitem", lines, |_, line| line.0)
            .filter(|(_, line)| line.1 <= 19980902)
            .aggregate_linear(|&Tup6(_, _, quantity, price, discount, tax)| {
                let revenue = price * (100 - discount);
                Tup6(quantity, price, revenue, revenue * (100 + tax), discount, 1_i64)
            });
        (handle, summary.accumulate_output())
    });
    let lines = feed(job, "lineitem", lines, |l| {
        let [price, discount, tax] = [PRICE, DISCOUNT, TAX].map(|column| cents(l, column));
        let line = Tup6(l.int(ORDERKEY), date(l, SHIPDATE), l.int(QUANTITY), price, discount, tax);
        change(Tup2(l.text(RETURNFLAG).into(), l.text(LINESTATUS).into()), line, l.int(LINE_DIFF))
    });
    replay(job, circuit, &mut [lines], &output, |key, sums, out| {
        let (price, count) = (sums.1 as f64 / 1e2, sums.5 as f64);
        out.text(&key.0).text(&key.1).int(sums.0).float(price);
        out.float(sums.2 as f64 / 1e4).float(sums.3 as f64 / 1e6);
        out.float(sums.0 as f64 / count).float(price / count).float(sums.4 as f64 / 1e2 / count).int(sums.5)
    });
}

pub fn q3(job: &'static Job) {
    let (circuit, (customers, orders, lines, output)) = build(job, move |root| {
        let (customers, customer_handle) = root.add_input_indexed_zset::<i64, String>();
        let (orders, order_handle) = root.add_input_indexed_zset::<i64, Tup3<i64, i64, i64>>();
        let (lines, line_handle) = root.add_input_indexed_zset::<i64, Tup2<i64, i64>>();
        let builders = customers.filter(|(_, segment)| segment == "BUILDING");
        let unshipped =
            lengthen(job, "lineitem", lines, |order, _| *order).filter(|(_, line)| line.0 > 19950315);
        let top = orders
            .filter(|(_, order)| order.1 < 19950315)
            .join_index(&builders, |_, order, _| Some((order.0, Tup2(order.1, order.2))))
            .join_index(&unshipped, |key, order, line| Some((Tup3(*key, order.0, order.1), line.1)))
            .aggregate_linear(|revenue| *revenue)
            .map_index(|(order, revenue)| ((), Tup4(-revenue, order.1, order.0, order.2)))
            .topk_asc(10);
        (customer_handle, order_handle, line_handle, top.accumulate_output())
    });
    load(job, "customer", &customers, |c| (c.int(0), c.text(6).into()));
    let orders = feed(job, "orders", orders, |o| {
        change(
            o.int(CUSTKEY),
            Tup3(o.int(ORDERKEY), date(o, ORDERDATE), o.int(SHIPPRIORITY)),
            o.int(ORDER_DIFF),
        )
    });
    let lines = feed(job, "lineitem", lines, |l| {
        change(l.int(ORDERKEY), Tup2(date(l, SHIPDATE), revenue(l)), l.int(LINE_DIFF))
    });
    replay(job, circuit, &mut [orders, lines], &output, |(), &Tup4(loss, date, key, priority), out| {
        let date = format!("{}-{:02}-{:02}", date / 10_000, date / 100 % 100, date % 100);
        out.int(key).float(-loss as f64 / 1e4).text(&date).int(priority)
    });
}

pub fn q5(job: &'static Job) {
    let (circuit, (regions, nations, customers, suppliers, orders, lines, output)) =
        build(job, move |root| {
            let (regions, region_handle) = root.add_input_indexed_zset::<i64, String>();
            let (nations, nation_handle) = root.add_input_indexed_zset::<i64, Tup2<i64, String>>();
            let (customers, customer_handle) = root.add_input_indexed_zset::<i64, i64>();
            let (suppliers, supplier_handle) = root.add_input_indexed_zset::<Tup2<i64, i64>, ()>();
            let (orders, order_handle) = root.add_input_indexed_zset::<i64, Tup2<i64, i64>>();
            let (lines, line_handle) = root.add_input_indexed_zset::<i64, Tup2<i64, i64>>();
            let lines = lengthen(job, "lineitem", lines, |order, _| *order);
            let asian = regions
                .filter(|(_, name)| name == "ASIA")
                .join_index(&nations, |_, _, nation| Some((nation.0, nation.1.clone())));
            // A nation's name joins last, so that no string travels with the line items.
            let volumes = asian
                .join_index(&customers, |nation, _, customer| Some((*customer, *nation)))
                .join_index(&orders.filter(|(_, order)| in_1994(order.1)), |_, nation, order| {
                    Some((order.0, *nation))
                })
                .join_index(&lines, |_, nation, line| Some((Tup2(line.0, *nation), line.1)))
                .join_index(&suppliers, |key, revenue, ()| Some((key.1, *revenue)))
                .aggregate_linear(|revenue| *revenue)
                .join_index(&asian, |_, revenue, name| Some((name.clone(), *revenue)));
            let output = volumes.accumulate_output();
            (
                region_handle,
                nation_handle,
                customer_handle,
                supplier_handle,
                order_handle,
                line_handle,
                output,
            )
        });
    load(job, "region", &regions, |r| (r.int(0), r.text(1).into()));
    load(job, "nation", &nations, |n| (n.int(2), Tup2(n.int(0), n.text(1).into())));
    load(job, "customer", &customers, |c| (c.int(3), c.int(0)));
    load(job, "supplier", &suppliers, |s| (Tup2(s.int(0), s.int(3)), ()));
    let orders = feed(job, "orders", orders, |o| {
        change(o.int(CUSTKEY), Tup2(o.int(ORDERKEY), date(o, ORDERDATE)), o.int(ORDER_DIFF))
    });
    let lines = feed(job, "lineitem", lines, |l| {
        change(l.int(ORDERKEY), Tup2(l.int(SUPPKEY), revenue(l)), l.int(LINE_DIFF))
    });
    replay(job, circuit, &mut [orders, lines], &output, |name, revenue, out| {
        out.text(name).float(*revenue as f64 / 1e4)
    });
}

pub fn q6(job: &'static Job) {
    let (circuit, (lines, output)) = build(job, move |root| {
        let (lines, handle) = root.add_input_indexed_zset::<(), Tup5<i64, i64, i64, i64, i64>>();
        let forecast = lengthen(job, "lineitem", lines, |(), line| line.0)
            .filter(|((), line)| in_1994(line.1) && (5..=7).contains(&line.4) && line.2 < 24)
            .aggregate_linear(|line| line.3 * line.4);
        (handle, forecast.accumulate_output())
    });
    let lines = feed(job, "lineitem", lines, |l| {
        let line =
            Tup5(l.int(ORDERKEY), date(l, SHIPDATE), l.int(QUANTITY), cents(l, PRICE), cents(l, DISCOUNT));
        change((), line, l.int(LINE_DIFF))
    });
    replay(job, circuit, &mut [lines], &output, |(), revenue, out| out.float(*revenue as f64 / 1e4));
}

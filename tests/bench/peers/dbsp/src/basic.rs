//! The basic workloads, but for `components`.

use dbsp::algebra::F64;
use dbsp::operator::Min;
use dbsp::utils::{Tup2, Tup3};

use crate::driver::{FIRST_EPOCH, build, change, commit, in_parts, lengthen, load};
use crate::io::{self, Job, Row};

pub fn wordcount(job: &'static Job) {
    let (mut circuit, (words, output)) = build(job, move |root| {
        let (words, handle) = root.add_input_indexed_zset::<String, ()>();
        (handle, words.aggregate_linear(|()| 1_i64).accumulate_output())
    });
    in_parts(job, |part| {
        job.read_words(part, |word| change(word.into(), (), 1), |chunk| words.append(chunk))
    });
    commit(job, &mut circuit, FIRST_EPOCH, &output, |word, count, out| out.text(word).int(*count));
}

pub fn groupby(job: &'static Job) {
    let (mut circuit, (sales, output)) = build(job, move |root| {
        let (sales, handle) = root.add_input_indexed_zset::<i64, Tup2<F64, i64>>();
        let sales = lengthen(job, "sales", sales, |key, _| *key);
        let value = |sale: &Tup2<F64, i64>, copies: i64| sale.0 * (sale.1 * copies) as f64;
        // `chain_aggregate` keeps only the result, which an insert-only input allows.
        let totals = sales.filter(|(_, sale)| sale.1 > 0).chain_aggregate(
            move |sale, copies| Tup3(copies, value(sale, copies), sale.1),
            move |s, sale, copies| Tup3(s.0 + copies, s.1 + value(sale, copies), s.2.max(sale.1)),
        );
        (handle, totals.accumulate_output())
    });
    load(job, "sales", &sales, |row| (row.int(0), Tup2(F64::new(row.float(2)), row.int(3))));
    commit(job, &mut circuit, FIRST_EPOCH, &output, |key, s, out| {
        out.int(*key).int(s.0).float(s.1.into_inner()).int(s.2)
    });
}

pub fn join(job: &'static Job) {
    let (mut circuit, (orders, customers, output)) = build(job, move |root| {
        let (orders, order_handle) = root.add_input_indexed_zset::<i64, i64>();
        let orders = lengthen(job, "orders", orders, |key, _| *key);
        let (customers, customer_handle) = root.add_input_indexed_zset::<i64, String>();
        // As in the differential version, a customer's orders merge before the join.
        let totals = orders
            .aggregate_linear(|amount| Tup2(1_i64, *amount))
            .join_index(&customers, |_, totals, region| Some((region.clone(), *totals)))
            .aggregate_linear(|totals| *totals);
        (order_handle, customer_handle, totals.accumulate_output())
    });
    load(job, "customers", &customers, |row| (row.int(0), row.text(2).into()));
    load(job, "orders", &orders, |row| (row.int(1), row.int(2)));
    commit(job, &mut circuit, FIRST_EPOCH, &output, |region, s, out| out.text(region).int(s.0).int(s.1));
}

pub fn churn(job: &'static Job) {
    let (mut circuit, (items, products, output)) = build(job, move |root| {
        let (items, item_handle) = root.add_input_indexed_zset::<i64, i64>();
        let items = lengthen(job, "items", items, |key, _| *key);
        let (products, product_handle) = root.add_input_indexed_zset::<i64, i64>();
        let amounts = items.join_index(&products, |_, amount, category| Some((*category, *amount)));
        let result = amounts
            .aggregate_linear(|amount| Tup2(*amount, 1_i64))
            .join_index(&amounts.aggregate(Min), |category, s, min| Some((*category, Tup3(s.0, s.1, *min))));
        (item_handle, product_handle, result.accumulate_output())
    });
    load(job, "products", &products, |row| (row.int(0), row.int(1)));
    let parse = |row: &Row| change(row.int(2), row.int(3), row.int(4));
    job.read_epochs("items", parse, |epoch, changes| {
        items.append(changes);
        commit(job, &mut circuit, epoch, &output, |category, s, out| {
            out.int(*category).int(s.0).int(s.1).int(s.2)
        });
    });
}

pub fn windows(job: &'static Job) {
    let (mut circuit, (events, output)) = build(job, move |root| {
        let (events, handle) = root.add_input_indexed_zset::<i64, Tup2<i64, i64>>();
        let events = lengthen(job, "events", events, |_, event| event.0);
        let totals = events
            .flat_map_index(|(&sensor, &Tup2(t, value))| {
                io::window_starts(t).map(|start| (Tup2(start, sensor), value))
            })
            .chain_aggregate(
                |value, copies| Tup3(copies, value * copies, *value),
                |s, value, copies| Tup3(s.0 + copies, s.1 + value * copies, s.2.max(*value)),
            );
        (handle, totals.accumulate_output())
    });
    let parse = |row: &Row| change(row.int(1), Tup2(row.int(2), row.int(3)), 1);
    job.read_epochs("events", parse, |epoch, changes| {
        events.append(changes);
        commit(job, &mut circuit, epoch, &output, |key, s, out| {
            out.int(key.1).int(key.0).int(s.0).int(s.1).int(s.2)
        });
    });
}

pub fn pagerank(job: &'static Job) {
    let (mut circuit, (edges, output)) = build(job, move |root| {
        let (edges, handle) = root.add_input_indexed_zset::<i64, i64>();
        let edges = lengthen(job, "edges", edges, |key, _| *key);
        let degrees = edges.aggregate_linear(|_| 1_i64);
        let vertices =
            edges.flat_map_index(|(&src, &dst)| [(src, ()), (dst, ())]).aggregate_linear(|()| 1_i64);
        let base = vertices.map_index(|(vertex, _)| (*vertex, 150_000_i64));
        let mut ranks = vertices.map_index(|(vertex, _)| (*vertex, 1_000_000_i64));
        for _ in 0..5 {
            ranks = ranks
                .join_index(&degrees, |src, rank, degree| Some((*src, rank * 85 / (degree * 100))))
                .join_index(&edges, |_, share, dst| Some((*dst, *share)))
                .plus(&base)
                .aggregate_linear(|share| *share);
        }
        (handle, ranks.accumulate_output())
    });
    load(job, "edges", &edges, |row| (row.int(0), row.int(1)));
    commit(job, &mut circuit, FIRST_EPOCH, &output, |vertex, rank, out| out.int(*vertex).int(*rank));
}

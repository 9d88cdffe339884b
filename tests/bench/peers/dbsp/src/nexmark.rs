//! NEXMark's queries. Each parses only the columns that it uses, and knows that its input only inserts.
//!
//! - `bids`: epoch, auction, bidder, price, channel, url, date_time, extra
//! - `auctions`: epoch, auction_id, item_name, description, initial_bid, reserve, date_time, expires, seller,
//!   category
//! - `people`: epoch, person_id, name, email, credit_card, city, state, date_time

use dbsp::algebra::F64;
use dbsp::operator::Max;
use dbsp::utils::{Tup2, Tup3, Tup4};

use crate::driver::{build, change, feed, lengthen, replay};
use crate::io::Job;

const WINDOW: i64 = 10_000;
const HOP: i64 = 2_000;

fn window_start(time: i64) -> i64 {
    time - time % WINDOW
}

pub fn q1(job: &'static Job) {
    let (circuit, (bids, output)) = build(job, move |root| {
        let (bids, handle) = root.add_input_indexed_zset::<i64, Tup4<i64, i64, i64, String>>();
        let euros = lengthen(job, "bids", bids, |auction, _| *auction).map_index(|(auction, bid)| {
            (*auction, Tup4(bid.0, F64::new(bid.1 as f64 * 0.908), bid.2, bid.3.clone()))
        });
        (handle, euros.accumulate_output())
    });
    let bids = feed(job, "bids", bids, |b| {
        change(b.int(1), Tup4(b.int(2), b.int(3), b.int(6), b.text(7).into()), 1)
    });
    replay(job, circuit, &mut [bids], &output, |auction, bid, out| {
        out.int(*auction).int(bid.0).float(bid.1.into_inner()).int(bid.2).text(&bid.3)
    });
}

pub fn q3(job: &'static Job) {
    let (circuit, (auctions, people, output)) = build(job, move |root| {
        let (auctions, auction_handle) = root.add_input_indexed_zset::<i64, Tup2<i64, i64>>();
        let (people, people_handle) = root.add_input_indexed_zset::<i64, Tup3<String, String, String>>();
        let locals = people.filter(|(_, person)| ["OR", "ID", "CA"].contains(&person.2.as_str()));
        let offers = lengthen(job, "auctions", auctions, |seller, _| *seller)
            .filter(|(_, auction)| auction.1 == 10)
            .join_index(&locals, |_, auction, person| Some((auction.0, person.clone())));
        (auction_handle, people_handle, offers.accumulate_output())
    });
    let auctions = feed(job, "auctions", auctions, |a| change(a.int(8), Tup2(a.int(1), a.int(9)), 1));
    let people = feed(job, "people", people, |p| {
        change(p.int(1), Tup3(p.text(2).into(), p.text(5).into(), p.text(6).into()), 1)
    });
    replay(job, circuit, &mut [auctions, people], &output, |auction, person, out| {
        out.text(&person.0).text(&person.1).text(&person.2).int(*auction)
    });
}

pub fn q4(job: &'static Job) {
    let (circuit, (auctions, bids, output)) = build(job, move |root| {
        let (auctions, auction_handle) = root.add_input_indexed_zset::<i64, Tup3<i64, i64, i64>>();
        let (bids, bid_handle) = root.add_input_indexed_zset::<i64, Tup2<i64, i64>>();
        let prices = lengthen(job, "bids", bids, |auction, _| *auction)
            .join_index(&auctions, |&id, &Tup2(time, price), &Tup3(opens, expires, category)| {
                (opens..=expires).contains(&time).then_some((Tup2(id, category), price))
            })
            .chain_aggregate(|price, _| *price, |best, price, _| best.max(*price))
            .map_index(|(auction, price)| (auction.1, *price))
            .aggregate_linear(|price| Tup2(*price, 1_i64));
        (auction_handle, bid_handle, prices.accumulate_output())
    });
    let auctions =
        feed(job, "auctions", auctions, |a| change(a.int(1), Tup3(a.int(6), a.int(7), a.int(9)), 1));
    let bids = feed(job, "bids", bids, |b| change(b.int(1), Tup2(b.int(6), b.int(3)), 1));
    replay(job, circuit, &mut [auctions, bids], &output, |category, sum, out| {
        out.int(*category).float(sum.0 as f64 / sum.1 as f64)
    });
}

pub fn q5(job: &'static Job) {
    let (circuit, (bids, output)) = build(job, move |root| {
        let (bids, handle) = root.add_input_indexed_zset::<i64, i64>();
        // An auction's bids of one hop merge before they go to five windows.
        let counts = lengthen(job, "bids", bids, |auction, _| *auction)
            .map_index(|(auction, time)| (*auction, time - time % HOP))
            .flat_map_index(|(&auction, &hop)| {
                (0..WINDOW / HOP).map(move |back| (Tup2(hop - back * HOP, auction), ()))
            })
            .aggregate_linear(|()| 1_i64);
        let most = counts
            .map_index(|(key, count)| (key.0, *count))
            .aggregate(Max)
            .map_index(|(start, count)| (Tup2(*start, *count), ()));
        let hottest = counts
            .map_index(|(key, count)| (Tup2(key.0, *count), key.1))
            .join_index(&most, |key, auction, ()| Some((*key, *auction)));
        (handle, hottest.accumulate_output())
    });
    let bids = feed(job, "bids", bids, |b| change(b.int(1), b.int(6), 1));
    replay(job, circuit, &mut [bids], &output, |key, auction, out| out.int(key.0).int(*auction).int(key.1));
}

pub fn q7(job: &'static Job) {
    let (circuit, (bids, output)) = build(job, move |root| {
        let (bids, handle) = root.add_input_indexed_zset::<Tup2<i64, i64>, Tup4<i64, i64, i64, String>>();
        let bids = lengthen(job, "bids", bids, |_, bid| bid.0);
        let winners = bids
            .map_index(|(key, _)| (key.0, key.1))
            .chain_aggregate(|price, _| *price, |best, price, _| best.max(*price))
            .map_index(|(start, price)| (Tup2(*start, *price), ()))
            .join_index(&bids, |key, (), bid| Some((key.1, bid.clone())));
        (handle, winners.accumulate_output())
    });
    let bids = feed(job, "bids", bids, |b| {
        change(
            Tup2(window_start(b.int(6)), b.int(3)),
            Tup4(b.int(1), b.int(2), b.int(6), b.text(7).into()),
            1,
        )
    });
    replay(job, circuit, &mut [bids], &output, |price, bid, out| {
        out.int(bid.0).int(bid.1).int(*price).int(bid.2).text(&bid.3)
    });
}

pub fn q8(job: &'static Job) {
    let (circuit, (auctions, people, output)) = build(job, move |root| {
        let (auctions, auction_handle) = root.add_input_indexed_zset::<Tup2<i64, i64>, ()>();
        let (people, people_handle) = root.add_input_indexed_zset::<Tup2<i64, i64>, String>();
        let eager = lengthen(job, "auctions", auctions, |key, ()| key.0)
            .distinct()
            .join_index(&people, |key, (), name| Some((*key, name.clone())));
        (auction_handle, people_handle, eager.accumulate_output())
    });
    let auctions = feed(job, "auctions", auctions, |a| change(Tup2(a.int(8), window_start(a.int(6))), (), 1));
    let people =
        feed(job, "people", people, |p| change(Tup2(p.int(1), window_start(p.int(7))), p.text(2).into(), 1));
    replay(job, circuit, &mut [auctions, people], &output, |key, name, out| {
        out.int(key.0).text(name).int(key.1)
    });
}

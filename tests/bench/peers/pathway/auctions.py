"""NEXMark's queries. Each declares only the columns that it uses."""

from pathlib import Path
from statistics import fmean

import pathway as pw
from pathway import reducers, this
from reading import padding, read


def nexmark0(data: Path) -> pw.Table:
    columns = {
        "auction": int,
        "bidder": int,
        "price": int,
        "channel": str,
        "url": str,
        "date_time": int,
        "extra": str,
    }
    return read(data, "bids", **columns, **padding(data, "bids"))


def nexmark1(data: Path) -> pw.Table:
    bids = read(data, "bids", auction=int, bidder=int, price=int, date_time=int, extra=str)
    return bids.with_columns(price=this.price * 0.908)


def nexmark2(data: Path) -> pw.Table:
    return read(data, "bids", auction=int, price=int).filter(this.auction % 123 == 0)


def nexmark3(data: Path) -> pw.Table:
    auctions = read(data, "auctions", auction_id=int, seller=int, category=int).filter(this.category == 10)
    people = read(data, "people", person_id=int, name=str, city=str, state=str).filter(
        (this.state == "OR") | (this.state == "ID") | (this.state == "CA")
    )
    return auctions.join(people, auctions.seller == people.person_id).select(
        people["name"], people.city, people.state, auction=auctions.auction_id
    )


def winning_bids(data: Path, *columns: str) -> pw.Table:
    auctions = read(data, "auctions", **dict.fromkeys(("auction_id", "date_time", "expires", *columns), int))
    bids = read(data, "bids", auction=int, price=int, date_time=int)
    kept = [this.auction, *(this[column] for column in columns)]
    return (
        auctions.join(bids, auctions.auction_id == bids.auction)
        .filter((bids.date_time >= auctions.date_time) & (bids.date_time <= auctions.expires))
        .select(*kept, bids.price)
        .groupby(*kept)
        .reduce(*kept, final=reducers.max(this.price))
    )


def nexmark4(data: Path) -> pw.Table:
    return (
        winning_bids(data, "category")
        .groupby(this.category)
        .reduce(this.category, average=reducers.avg(this.final))
    )


def nexmark5(data: Path) -> pw.Table:
    bids = read(data, "bids", auction=int, date_time=int)
    counts = bids.windowby(
        bids.date_time, window=pw.temporal.sliding(hop=2000, duration=10_000), instance=bids.auction
    ).reduce(start=this._pw_window_start, auction=this._pw_instance, bids=reducers.count())
    most = counts.groupby(this.start).reduce(this.start, bids=reducers.max(this.bids))
    return counts.join(most, counts.start == most.start, counts.bids == most.bids).select(*counts)


def nexmark6(data: Path) -> pw.Table:
    def last_ten(auctions: tuple[tuple[int, int, int], ...]) -> float:
        return fmean([final for _, _, final in auctions[-10:]])

    return (
        winning_bids(data, "seller", "expires")
        .groupby(this.seller)
        .reduce(
            this.seller, auctions=reducers.sorted_tuple(pw.make_tuple(this.expires, this.auction, this.final))
        )
        .select(this.seller, average=pw.apply(last_ten, this.auctions))
    )


def nexmark7(data: Path) -> pw.Table:
    bids = read(data, "bids", auction=int, bidder=int, price=int, date_time=int, extra=str)
    timed = bids.with_columns(start=this.date_time - this.date_time % 10_000)
    highest = timed.groupby(this.start).reduce(this.start, price=reducers.max(this.price))
    return timed.join(highest, timed.start == highest.start, timed.price == highest.price).select(
        *pw.left.without(this.start)
    )


def nexmark8(data: Path) -> pw.Table:
    start = this.date_time - this.date_time % 10_000
    auctions = read(data, "auctions", seller=int, date_time=int).select(this.seller, start=start)
    sellers = auctions.groupby(this.seller, this.start).reduce(this.seller, this.start)
    people = read(data, "people", person_id=int, name=str, date_time=int).select(
        person=this.person_id, name=this["name"], start=start
    )
    return people.join(sellers, people.person == sellers.seller, people.start == sellers.start).select(
        *people
    )


WORKLOADS = (nexmark0, nexmark1, nexmark2, nexmark3, nexmark4, nexmark5, nexmark6, nexmark7, nexmark8)

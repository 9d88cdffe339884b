// NEXMark's tables, and the winning bids that two of its queries start from. Times are in milliseconds.
import * as rw from "rillway";
import { read } from "./input.js";

export const readPeople = () =>
  read("people", {
    person_id: "int",
    name: "string",
    email: "string",
    credit_card: "string",
    city: "string",
    state: "string",
    date_time: "int",
    extra: "string",
  });

export const readAuctions = () =>
  read("auctions", {
    auction_id: "int",
    item_name: "string",
    description: "string",
    initial_bid: "int",
    reserve: "int",
    date_time: "int",
    expires: "int",
    seller: "int",
    category: "int",
    extra: "string",
  });

export const readBids = () =>
  read("bids", {
    auction: "int",
    bidder: "int",
    price: "int",
    channel: "string",
    url: "string",
    date_time: "int",
    extra: "string",
  });

/** Each auction with the highest of the bids that came while it was open. */
export const winningBids = () =>
  readAuctions()
    .join(readBids(), (a, b) => a.auction_id.eq(b.auction))
    .filter((a, b) => b.date_time.ge(a.date_time).and(b.date_time.le(a.expires)))
    .select((a, b) => ({
      id: a.auction_id,
      category: a.category,
      seller: a.seller,
      expires: a.expires,
      price: b.price,
    }))
    .groupBy("id", "category", "seller", "expires")
    .reduce((a) => ({
      id: a.id,
      category: a.category,
      seller: a.seller,
      expires: a.expires,
      final: rw.reducers.max(a.price),
    }));

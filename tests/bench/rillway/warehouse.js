// TPC-H's tables, with the columns that the queries here use.
import { read } from "./input.js";

export const readRegions = () => read("region", { r_regionkey: "int", r_name: "string" });

export const readNations = () => read("nation", { n_nationkey: "int", n_name: "string", n_regionkey: "int" });

export const readSuppliers = () => read("supplier", { s_suppkey: "int", s_nationkey: "int" });

export const readCustomers = () =>
  read("customer", { c_custkey: "int", c_nationkey: "int", c_mktsegment: "string" });

export const readOrders = () =>
  read("orders", { o_orderkey: "int", o_custkey: "int", o_orderdate: "datetime", o_shippriority: "int" });

export const readLines = () =>
  read("lineitem", {
    l_orderkey: "int",
    l_suppkey: "int",
    l_linenumber: "int",
    l_quantity: "int",
    l_extendedprice: "float",
    l_discount: "float",
    l_tax: "float",
    l_returnflag: "string",
    l_linestatus: "string",
    l_shipdate: "datetime",
  });

/** A line item's price after its discount. */
export const revenue = (line) => line.l_extendedprice.mul(line.l_discount.neg().add(1));

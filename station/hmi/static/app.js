// Starts the HMI: the bar at the top, the link to the station, and the page that the address names.

import { signOutWhenIdle } from "./access/idle.js";
import { h } from "./core/dom.js";
import { startRouter } from "./core/router.js";
import { connect } from "./core/stream.js";
import { pages } from "./pages.js";
import { bar, lostBanner } from "./ui/bar.js";

const outlet = h("main");
document.body.append(bar(pages), lostBanner(), outlet);
signOutWhenIdle();
await connect();
startRouter(outlet, pages);

import { productionTests } from "./suites/production.js";

productionTests("Temporal");

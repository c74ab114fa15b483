// Jena's engine behind the JDK's HTTP server, with Fuseki's addresses, form limit and time-out.
// Arguments: PORT, "memory" | "tdb2" | "union" (TDB2 with unionDefaultGraph), and the time-out in milliseconds.

import static java.nio.charset.StandardCharsets.UTF_8;

import com.sun.net.httpserver.HttpExchange;
import com.sun.net.httpserver.HttpServer;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.net.URLDecoder;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Executors;
import java.util.concurrent.TimeUnit;
import org.apache.jena.query.*;
import org.apache.jena.sparql.core.DatasetDescription;
import org.apache.jena.sparql.core.DatasetGraph;
import org.apache.jena.sparql.core.DynamicDatasets;
import org.apache.jena.system.Txn;
import org.apache.jena.tdb2.TDB2;
import org.apache.jena.tdb2.TDB2Factory;
import org.apache.jena.update.UpdateAction;

public class JenaEndpoint {
    static final int FORM_LIMIT = 1 << 20;
    static Dataset dataset;
    static long timeout;

    record Reply(int status, String type, byte[] body) {
        Reply(int status, String message) {
            this(status, "text/plain", message.getBytes(UTF_8));
        }
    }

    public static void main(String[] arguments) throws IOException {
        dataset = arguments[1].equals("memory") ? DatasetFactory.createTxnMem() : TDB2Factory.connectDataset("tdb2");
        if (arguments[1].equals("union")) dataset.getContext().set(TDB2.symUnionDefaultGraph, true);
        timeout = Long.parseLong(arguments[2]);
        var server = HttpServer.create(new InetSocketAddress("127.0.0.1", Integer.parseInt(arguments[0])), 0);
        server.createContext("/ds", JenaEndpoint::handle);
        server.setExecutor(Executors.newCachedThreadPool());
        server.start();
    }

    static void handle(HttpExchange exchange) throws IOException {
        Reply reply;
        try {
            reply = answer(exchange);
        } catch (QueryCancelledException error) {
            reply = new Reply(503, "Query timed out");
        } catch (RuntimeException | StackOverflowError error) {
            reply = new Reply(error instanceof QueryParseException ? 400 : 500, error.toString());
        }
        exchange.getResponseHeaders().set("Content-Type", reply.type + "; charset=utf-8");
        exchange.sendResponseHeaders(reply.status, reply.body.length);
        exchange.getResponseBody().write(reply.body);
        exchange.close();
    }

    static Reply answer(HttpExchange exchange) throws IOException {
        var headers = exchange.getRequestHeaders();
        var body = new String(exchange.getRequestBody().readAllBytes(), UTF_8);
        var type = String.valueOf(headers.getFirst("Content-Type")).split(";")[0];
        var fields = new HashMap<String, List<String>>();
        addFields(exchange.getRequestURI().getRawQuery(), fields);
        if (type.startsWith("application/sparql-")) fields.put(type.split("-")[1], List.of(body));
        else if (body.length() > FORM_LIMIT) return new Reply(400, "Unable to parse form content");
        else addFields(body, fields);

        var path = exchange.getRequestURI().getPath();
        if (fields.containsKey("query") && path.matches("/ds(/query|/sparql)?"))
            return Txn.calculateRead(dataset, () -> select(fields, String.valueOf(headers.getFirst("Accept"))));
        if (!fields.containsKey("update") || !path.matches("/ds(/update)?"))
            return new Reply(400, "No endpoint for request");
        Txn.executeWrite(dataset, () -> UpdateAction.parseExecute(fields.get("update").get(0), dataset));
        return new Reply(200, "Update succeeded");
    }

    static void addFields(String encoded, Map<String, List<String>> fields) {
        for (var field : encoded == null ? new String[0] : encoded.split("&")) {
            var parts = (field + "=").split("=", -1);
            fields.computeIfAbsent(parts[0], name -> new ArrayList<>()).add(URLDecoder.decode(parts[1], UTF_8));
        }
    }

    static Reply select(Map<String, List<String>> fields, String accept) {
        var query = QueryFactory.create(fields.get("query").get(0));
        var graphs = List.copyOf(fields.getOrDefault("default-graph-uri", query.getGraphURIs()));
        var named = List.copyOf(fields.getOrDefault("named-graph-uri", query.getNamedGraphURIs()));
        DatasetGraph chosen = dataset.asDatasetGraph();
        if (!graphs.isEmpty() || !named.isEmpty()) {
            chosen = DynamicDatasets.dynamicDataset(DatasetDescription.create(graphs, named), chosen, false);
            query.getGraphURIs().clear();
            query.getNamedGraphURIs().clear();
        }
        var builder = QueryExecution.dataset(DatasetFactory.wrap(chosen)).query(query);
        try (var execution = builder.timeout(timeout, TimeUnit.MILLISECONDS).build()) {
            var out = new ByteArrayOutputStream();
            var csv = accept.contains("text/csv");
            if (csv) ResultSetFormatter.outputAsCSV(out, execution.execSelect());
            else ResultSetFormatter.outputAsJSON(out, execution.execSelect());
            return new Reply(200, csv ? "text/csv" : "application/sparql-results+json", out.toByteArray());
        }
    }
}

import java.io.BufferedReader;
import java.io.InputStreamReader;
import java.security.Security;
import java.util.HexFormat;
import javax.crypto.Cipher;
import javax.crypto.spec.IvParameterSpec;
import javax.crypto.spec.SecretKeySpec;
import org.bouncycastle.jce.provider.BouncyCastleProvider;

/**
 * Reads "provider/padding key iv plaintext ciphertext" lines, with the last four in hex. For each
 * it prints what javax.crypto encrypts the plaintext to, and what it decrypts the ciphertext to.
 */
public class Peer {
    public static void main(String[] arguments) throws Exception {
        Security.addProvider(new BouncyCastleProvider());
        var hex = HexFormat.of();
        var input = new BufferedReader(new InputStreamReader(System.in));
        for (String line; (line = input.readLine()) != null; ) {
            var fields = line.split(" ", -1);
            var name = fields[0].split("/");
            var cipher = Cipher.getInstance("AES/CBC/" + name[1], name[0]);
            var key = new SecretKeySpec(hex.parseHex(fields[1]), "AES");
            var iv = new IvParameterSpec(hex.parseHex(fields[2]));
            cipher.init(Cipher.ENCRYPT_MODE, key, iv);
            var encrypted = cipher.doFinal(hex.parseHex(fields[3]));
            cipher.init(Cipher.DECRYPT_MODE, key, iv);
            var decrypted = cipher.doFinal(hex.parseHex(fields[4]));
            System.out.println(hex.formatHex(encrypted) + " " + hex.formatHex(decrypted));
        }
    }
}
